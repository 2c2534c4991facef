"""What every gRPC server offers, seen through plain stubs."""

import asyncio

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from memhouse.ingest.v1 import ingest_pb2, ingest_pb2_grpc
from memhouse.wire.catalogue import SERVICES
from tests.support.client import turn
from tests.support.waiting import eventually


@pytest.fixture
async def channel(site, idle_account):
    async with grpc.aio.insecure_channel(site.addresses["ingest"]) as opened:
        yield opened


def bearer(account):
    return [("authorization", f"Bearer {account.key}")]


async def test_health_and_reflection_need_no_credential(channel):
    health = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    asked = [reflection_pb2.ServerReflectionRequest(list_services="")]
    answers = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(iter(asked))

    listed = {s.name async for answer in answers for s in answer.list_services_response.service}

    assert health.status == health.SERVING
    assert listed >= {service.full_name for service in SERVICES.values()}


async def test_an_error_has_a_stable_reason_and_names_its_field(channel, idle_account):
    request = ingest_pb2.IngestRequest(**turn("Hello", occurred_at="noon"))

    with pytest.raises(grpc.aio.AioRpcError) as failure:
        await ingest_pb2_grpc.IngestServiceStub(channel).Ingest(
            request, metadata=bearer(idle_account)
        )

    details = failure.value.trailing_metadata()["grpc-status-details-bin"]
    info = error_details_pb2.ErrorInfo()
    status_pb2.Status.FromString(details).details[0].Unpack(info)
    assert failure.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert (info.reason, info.metadata["field"]) == ("INVALID_ARGUMENT", "occurred_at")


async def test_a_callers_deadline_ends_a_wait(channel, idle_account):
    request = ingest_pb2.GetIngestStatusRequest(message_id=await idle_account.say("Hi"), wait=300)

    with pytest.raises(grpc.aio.AioRpcError) as failure:
        await ingest_pb2_grpc.IngestServiceStub(channel).GetIngestStatus(
            request, metadata=bearer(idle_account), timeout=0.3
        )

    assert failure.value.code() is grpc.StatusCode.DEADLINE_EXCEEDED


async def test_a_stop_lets_a_call_in_flight_finish(site):
    replica = await site.start(lanes=())
    account = await site.account()
    async with site.pool.acquire() as holder, holder.transaction():
        await holder.execute("LOCK ingest.messages")
        sending = asyncio.create_task(account.say("Hello"))
        await eventually(lambda: site.count("pg_locks WHERE NOT granted"))
        stopping = asyncio.create_task(replica.aclose())
        await asyncio.sleep(0)

    assert await sending
    await stopping
