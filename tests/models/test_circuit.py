"""The circuit of an Account, a role and a provider, seen from two replicas."""

import asyncio
from uuid import UUID

import pytest

from memhouse_deploy.model_config import model_config
from memhouse_deploy.settings import Settings
from memhouse_models.endpoints import ModelRole
from memhouse_models.failures import CallBlocked, TransientFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.health_checks import PROMPT
from memhouse_models.transport import Transport
from memhouse_models.usage_meter import CallOrigin
from memhouse_store.connection_guard import ConnectionHeld
from tests.support.client import turn
from tests.support.model import error
from tests.support.waiting import eventually

WINDOW = "SELECT open_until FROM ledger.circuits WHERE role = 'ingest_extractor'"


@pytest.fixture
async def replicas(site):
    config = model_config(Settings(**site.settings, model_circuit_open_seconds=600))

    def replica():
        transport = Transport(4, 60)
        site.stack.push_async_callback(transport.close)
        gateway = ModelGateway(site.store("extraction"), config, transport)
        return lambda account=1, role=ModelRole.INGEST_EXTRACTOR: gateway.chat(
            config.defaults[role], PROMPT, CallOrigin(UUID(int=account))
        )

    return replica(), replica()


@pytest.fixture
async def opened(replicas, model):
    model.replies(*(error(503) for _ in range(5)))
    for n in range(5):
        with pytest.raises(TransientFailure):
            await replicas[n % 2]()
    model.chats.clear()
    return replicas


async def test_while_open_it_makes_no_call_and_keeps_its_window(site, opened, model):
    window = await site.value(WINDOW)

    for call in opened:
        with pytest.raises(CallBlocked):
            await call()

    assert (model.chats, await site.value(WINDOW)) == ([], window)
    assert await site.model_calls() == 5


async def test_other_accounts_and_roles_go_on(opened):
    assert await opened[0](account=2)
    assert await opened[0](role=ModelRole.DREAM_REASONER)


async def test_one_probe_tests_recovery(site, opened, model):
    await site.skip_delays()
    model.hold()
    probe = asyncio.create_task(opened[0]())
    await eventually(lambda: model.chats)

    with pytest.raises(CallBlocked):
        await opened[1]()
    model.release()
    await probe

    assert await opened[1]()


async def test_a_failed_probe_opens_it_again(site, opened, model):
    await site.skip_delays()
    model.replies(error(503))

    with pytest.raises(TransientFailure):
        await opened[0]()
    with pytest.raises(CallBlocked):
        await opened[1]()


async def test_a_probe_that_dies_does_not_wedge_it(site, opened, model):
    await site.skip_delays()
    model.hold()
    probe = asyncio.create_task(opened[0]())
    await eventually(lambda: model.chats)
    probe.cancel()
    model.release()

    await site.pool.execute("UPDATE ledger.circuits SET probe_until = probe_until - interval '6s'")

    assert await opened[1]()


async def test_an_answer_starts_the_count_again(replicas, model):
    for _ in range(2):
        model.replies(*(error(503) for _ in range(4)))
        for _ in range(4):
            with pytest.raises(TransientFailure):
                await replicas[0]()
        assert await replicas[0]()


async def test_a_model_call_inside_a_unit_of_work_is_refused(site, replicas):
    async with site.store("extraction").unit_of_work(None):
        with pytest.raises(ConnectionHeld):
            await replicas[0]()


async def test_an_open_circuit_spends_no_attempt(site, model):
    await site.start(model_circuit_failures=1, model_circuit_open_seconds=600)
    account = await site.account()
    model.replies(error(503))
    await account.set_back(await account.say("First"))
    await site.pool.execute("UPDATE ledger.outbox SET due_at = 'infinity' WHERE lane = 'ingest'")
    await site.pool.execute("DELETE FROM ledger.pauses")

    status = await account.set_back(await account.say("Second"))

    assert (status["last_error_class"], status["attempt_count"]) == ("circuit_open", 0)
    await site.settle("ingest")
    assert (await account.status(status["message_id"]))["attempt_count"] == 1


async def test_texts_that_always_fail_do_not_starve_the_others(site, account, model):
    model.on_chat = lambda body: error(500) if "Poison" in str(body) else None
    await account.batch([turn("Poison", session_id=f"p{n}") for n in range(12)])
    await eventually(lambda: site.value(WINDOW))
    message_id = await account.say("Healthy")

    async def completed():
        await site.skip_delays()
        return (await account.status(message_id, wait=0.3))["status"] == "completed"

    await eventually(completed)
    calls = len(model.chats)
    await eventually(lambda: len(model.chats) > calls + 12)

    assert (await account.extract("Healthy too", session_id="s2"))["attempt_count"] == 1


async def test_searches_open_it_only_by_failures_in_a_row(site, idle_account, model):
    await idle_account.search("bees")
    model.on_embed = lambda body: error(503) if body["input"] == ["fails"] else None
    for query in ["fails", "works"] * 8 + ["fails"] * 5:
        await idle_account.search(query)
    calls = len(model.embeddings)

    await idle_account.search("works")

    assert [body["input"] for body in model.embeddings[-21:]].count(["fails"]) == 13
    assert len(model.embeddings) == calls
