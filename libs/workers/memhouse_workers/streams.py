"""One JetStream stream for each lane. A stream only delivers: PostgreSQL holds the truth."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from nats.aio.client import Client
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, DiscardPolicy, RetentionPolicy, StreamConfig
from nats.js.errors import APIError, NotFoundError

from memhouse_jobs.kinds import Lane
from memhouse_jobs.runs import Priority

# The most jobs that one process runs at once in each lane, for one Account. See `LaneSlots`.
LIMITS = {
    Lane.PARSE: 2,
    Lane.INGEST: 10,
    Lane.DREAM: 2,
    Lane.LIFECYCLE: 2,
    Lane.PROJECTION: 2,
    Lane.GOVERNANCE: 2,
    Lane.CONNECTOR: 2,
    Lane.PORTABILITY: 1,
    Lane.RECONCILER: 1,
    Lane.WEBHOOK: 64,  # each is one endpoint's, and mostly waits for it
}

# A job is acknowledged as soon as it is claimed. From then on the lease covers it.
ACK_WAIT_SECONDS = 10

MAX_BYTES_REQUIRED = 10113  # JetStream's error code in an account whose streams need a limit
# The limit in such an account. A stream holds only a few small jobs for each Account.
MAX_STREAM_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class JobMessage:
    """The payload of a job in a stream. The worker reads everything else when it claims the run."""

    account_id: UUID
    run_id: UUID

    def encode(self) -> bytes:
        return json.dumps({"account_id": str(self.account_id), "run_id": str(self.run_id)}).encode()

    @classmethod
    def decode(cls, data: bytes) -> "JobMessage":
        fields = json.loads(data)
        return cls(UUID(fields["account_id"]), UUID(fields["run_id"]))


def stream_name(lane: Lane) -> str:
    return f"memhouse-{lane}"


def subject(lane: Lane, priority: Priority | str = "*", run_id: UUID | str = "*") -> str:
    """Each run has a subject of its own, so that a stream can tell which jobs it holds."""
    return f"memhouse.jobs.{lane}.{priority}.{run_id}"


def released_topic(lane: Lane | str, account_id: UUID | str = "*") -> str:
    """The signal that some of an Account's jobs have been put in the lane's stream."""
    return f"released.{lane}.{account_id}"


def overdue_topic(lane: Lane) -> str:
    """The signal that the lane has had released jobs, which no worker took, for some seconds."""
    return f"overdue.{lane}"


async def ensure_stream(jetstream: JetStreamContext, lane: Lane, replicas: int) -> None:
    """Make what is missing of the lane's stream and its consumers. What exists is not changed."""
    try:
        await jetstream.stream_info(stream_name(lane))
    except NotFoundError:
        await _add_stream(jetstream, lane, replicas)
    for priority in Priority:
        try:
            await jetstream.consumer_info(stream_name(lane), priority)
        except NotFoundError:
            consumer = ConsumerConfig(
                durable_name=priority,
                filter_subject=subject(lane, priority),
                ack_policy=AckPolicy.EXPLICIT,
                ack_wait=ACK_WAIT_SECONDS,
            )
            await jetstream.add_consumer(stream_name(lane), consumer)


async def recreate_consumer(
    jetstream: JetStreamContext, lane: Lane, priority: Priority, replicas: int
) -> None:
    """Replace a consumer with one that starts at the stream's first job.

    Several workers may do so at once. A work queue keeps its messages meanwhile, and a job that is
    delivered twice is claimed once. If this is interrupted, `held_runs` adds the consumer.
    """
    with suppress(NotFoundError):
        await jetstream.delete_consumer(stream_name(lane), priority)
    await ensure_stream(jetstream, lane, replicas)


async def _add_stream(jetstream: JetStreamContext, lane: Lane, replicas: int) -> None:
    stream = StreamConfig(
        name=stream_name(lane),
        subjects=[subject(lane)],
        retention=RetentionPolicy.WORK_QUEUE,
        num_replicas=replicas,
    )
    try:
        await jetstream.add_stream(stream)
    except APIError as error:
        if error.err_code != MAX_BYTES_REQUIRED:
            raise
        # A full stream refuses the newest jobs, which the relay then publishes again.
        max_bytes = await _affordable_bytes(jetstream, replicas)
        await jetstream.add_stream(stream, max_bytes=max_bytes, discard=DiscardPolicy.NEW)


async def _affordable_bytes(jetstream: JetStreamContext, replicas: int) -> int:
    """A limit that the account allows, and at which all lanes reserve at most half its storage."""
    account = await jetstream.account_info()
    limits = (account.tiers or {}).get(f"R{replicas}", account).limits
    share = limits.max_storage // (2 * len(Lane) * replicas)
    return min(n for n in (MAX_STREAM_BYTES, share, limits.storage_max_stream_bytes) if n > 0)


async def raise_replicas(client: Client, lane: Lane, replicas: int) -> None:
    """Give the stream at least this many replicas, and keep all else that an operator has set."""

    # As JSON, since nats-py would drop the fields that it does not know, which resets them.
    async def request(action: str, body: bytes = b"") -> dict[str, Any]:
        reply = await client.request(f"$JS.API.STREAM.{action}.{stream_name(lane)}", body, 10)
        answer = json.loads(reply.data)
        if "error" in answer:
            raise APIError.from_error(answer["error"])
        return dict(answer["config"])

    config = await request("INFO")
    if config["num_replicas"] < replicas:
        await request("UPDATE", json.dumps(config | {"num_replicas": replicas}).encode())


async def held_runs(jetstream: JetStreamContext, lane: Lane, replicas: int = 1) -> list[UUID]:
    """Return the runs whose jobs are in the lane's stream. A lost stream is created again."""
    try:
        info = await jetstream.stream_info(stream_name(lane), subjects_filter=subject(lane))
    except NotFoundError:
        await ensure_stream(jetstream, lane, replicas)
        return []
    if info.state.consumer_count < len(Priority):
        await ensure_stream(jetstream, lane, replicas)
    return [UUID(name.rpartition(".")[2]) for name in info.state.subjects or ()]
