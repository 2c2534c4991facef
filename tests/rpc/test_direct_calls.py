"""A call within one process is answered as it is over gRPC. Every test here runs both ways."""

import asyncio
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest

from memhouse import errors
from memhouse.ingest.v1 import directory_pb2 as pb
from memhouse.wire import catalogue
from memhouse_ingest.directory_service import DirectoryService
from memhouse_store.connection_guard import ConnectionHeld
from memhouse_workers.job_failures import GiveUp
from tests.support.client import refusal
from tests.support.waiting import eventually


@pytest.fixture
async def account(site):
    await site.start(rate_limit=0.001, rate_burst=20)
    return await site.account()


async def test_a_message_becomes_a_fact(site, account, model):
    model.claims("I keep bees.", "Orla keeps bees.")

    await account.say("I keep bees.")
    await site.settle()

    assert "Orla keeps bees." in await account.found("bees")


async def test_every_check_is_made(site, account):
    async def code_of(call):
        return (await refusal(call)).code

    stranger = replace(account, key="mh_unknown")
    assert await code_of(stranger.say("Hello")) == "unauthenticated"
    assert await code_of(account.call("GET", "operations/lanes")) == "permission_denied"
    assert await code_of(account.say("Hello", occurred_at="noon")) == "invalid_argument"
    await site.break_writes("ingest.messages")
    failed = await refusal(account.say("A secret"))
    assert (failed.status, "secret" in failed.error) == (500, False)
    assert [await code_of(account.say("Hello")) for _ in range(20)][-1] == "rate_limited"


@pytest.fixture
async def list_peers(site, monkeypatch):
    """Calls ListPeers as another service would. The test sets `use_case` to what it does."""

    def call():
        request, response = pb.ListPeersRequest(), pb.ListPeersResponse
        return replica.channels.call(request, response, account.admin_key)

    async def replaced(self, request, caller):
        await call.use_case()
        return pb.ListPeersResponse()

    monkeypatch.setattr(DirectoryService, "ListPeers", replaced)
    replica = await site.start(lanes=())
    account = await site.account()
    return call


class EndlessWork:
    """A use case that never returns, and notes when it starts and when it is cancelled."""

    def __init__(self):
        self.started, self.cancelled = asyncio.Event(), asyncio.Event()

    async def __call__(self):
        self.started.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()


async def test_the_call_takes_the_transport_under_test(list_peers, service_transport):
    tasks = []
    list_peers.use_case = AsyncMock(side_effect=lambda: tasks.append(asyncio.current_task()))

    await list_peers()

    assert (tasks == [asyncio.current_task()]) == (service_transport == "direct")


async def test_caller_and_callee_share_no_message(site, monkeypatch):
    kept = pb.ListPeersResponse(next_page_token="as answered")

    async def careless(self, request, caller):
        request.page_token = "changed by the callee"
        return kept

    monkeypatch.setattr(DirectoryService, "ListPeers", careless)
    replica, request = await site.start(lanes=()), pb.ListPeersRequest()
    account = await site.account()

    answer = await replica.channels.call(request, pb.ListPeersResponse, account.admin_key)
    answer.next_page_token = "changed by the caller"

    assert (request.page_token, kept.next_page_token) == ("", "as answered")


async def test_an_error_keeps_its_type_message_and_details(list_peers):
    def described(error):
        return type(error), str(error), error.field, getattr(error, "retry_after", None)

    kinds = [each for each in vars(errors).values() if isinstance(each, type)]
    raised = [
        kind("Pas trouvé: 蜜蜂", "peer_key")
        for kind in kinds
        if issubclass(kind, errors.MemhouseError) and kind is not errors.RateLimited
    ]

    for error in (*raised, errors.RateLimited.for_seconds("Slow down.", 7)):
        list_peers.use_case = AsyncMock(side_effect=error)
        with pytest.raises(errors.MemhouseError) as caught:
            await list_peers()
        assert described(caught.value) == described(error)


@pytest.mark.parametrize("error", [ValueError("A secret"), GiveUp("secret")], ids=["bug", "job"])
async def test_any_other_exception_becomes_an_internal_error(list_peers, error):
    list_peers.use_case = AsyncMock(side_effect=error)

    with pytest.raises(errors.MemhouseError) as caught:
        await list_peers()

    assert caught.value.code == "internal"
    assert "secret" not in str(caught.value)


async def test_a_call_past_its_deadline_fails_and_its_work_stops(list_peers, monkeypatch):
    list_peers.use_case = work = EndlessWork()
    monkeypatch.setattr(catalogue, "DEFAULT_TIMEOUT_SECONDS", 2)

    with pytest.raises(errors.DeadlineExceeded):
        await list_peers()

    await eventually(work.cancelled.is_set)


async def test_cancelling_the_caller_cancels_the_work(list_peers):
    list_peers.use_case = work = EndlessWork()
    call = asyncio.create_task(list_peers())
    await work.started.wait()

    call.cancel()

    with pytest.raises(asyncio.CancelledError):
        await call
    await eventually(work.cancelled.is_set)


async def test_the_callers_own_timeout_is_not_taken_for_the_calls_deadline(list_peers):
    list_peers.use_case = work = EndlessWork()

    with pytest.raises(TimeoutError):
        async with asyncio.timeout(2):
            await list_peers()

    await eventually(work.cancelled.is_set)


async def test_a_call_is_refused_inside_a_unit_of_work(site, list_peers):
    list_peers.use_case = AsyncMock()

    async with site.store("admin").unit_of_work(None):
        with pytest.raises(ConnectionHeld):
            await list_peers()

    list_peers.use_case.assert_not_called()
