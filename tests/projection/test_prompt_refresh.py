"""A process with room indexes at once, a backlog waits, and many scopes share one job's work."""

import asyncio
import time
from contextvars import Context
from datetime import timedelta
from uuid import UUID

import pytest

from memhouse.errors import LeaseLost
from memhouse_jobs import queue
from memhouse_jobs.kinds import Lane
from memhouse_models.vector_space import PROBES
from memhouse_projection.indexing import idle_refresh, refresh
from memhouse_projection.indexing.refresh_batch import RefreshBatch
from memhouse_projection.search import search_start, searcher
from memhouse_rpc import load_gauge
from memhouse_rpc.tokens import TokenSigner
from memhouse_store.database import ERASURE_LOCK
from memhouse_store.sql import Statement
from memhouse_workers.runner import JobRunner
from memhouse_workers.streams import stream_name
from tests.support.client import turn
from tests.support.deployment import SIGNING_KEY
from tests.support.waiting import eventually

HIVES, FACT = "I keep bees.", "Orla keeps bees."
WAITING = "ledger.outbox WHERE lane = 'projection' AND state = 'waiting' AND due_at > now()"


@pytest.fixture(autouse=True)
def never_due(monkeypatch):
    """A refresh's time bucket ends centuries from now, so only an early start can run it."""
    monkeypatch.setattr(queue, "DEBOUNCE_SECONDS", 10**10)


def embedded(model):
    """The texts of each call."""
    return [body["input"] for body in model.embeddings if body["input"][0] not in PROBES]


def notes(scopes):
    return [turn(f"Note {n}", scope_path=f"/{n}", session_id=f"{n}") for n in range(scopes)]


async def is_idle(site):
    return not await site.count("ledger.outbox WHERE lane = 'projection'")


async def start_one_refresh(site):
    run_id = await site.value(f"SELECT run_id FROM {WAITING} LIMIT 1")
    await site.pool.execute("UPDATE ledger.outbox SET due_at = now() WHERE run_id = $1", run_id)
    site.broker.signal(queue.JOBS_DUE)


async def test_each_turn_of_a_chat_is_found_by_meaning_before_its_refresh_is_due(site, model):
    bag_of_words = model.vector
    synonyms = {"apiarist": FACT, "honey": "Nectar.", "lodging": "A tent."}
    model.vector = lambda text: bag_of_words(synonyms.get(text, text))
    model.claims(HIVES, FACT)
    await site.start(refresh_when_idle=True)
    account = await site.account()

    async def finds(query, text):
        async def found():
            return text in await account.found(query)

        await eventually(found, 20)

    await account.say(HIVES)
    await finds("apiarist", FACT)
    await account.say("Nectar.", "helper", role="assistant")
    await finds("honey", "Nectar.")
    answered = asyncio.Event()

    async def slowly(_):
        await answered.wait()

    model.on_chat = slowly  # a message does not wait for its facts
    await account.say("A tent.")
    await finds("lodging", "A tent.")
    answered.set()


@pytest.fixture
async def with_new_fact(site, model, monkeypatch):
    """An Account whose one fact has no vector, and gets none unless a search asks for it."""
    monkeypatch.setattr(idle_refresh.IdleRefresher, "_want", lambda *_: None)
    monkeypatch.setattr(searcher, "NEW_VECTOR_PAUSES", [0.05] * 400)
    monkeypatch.setattr(search_start, "NEW_STATEMENT_AGE", timedelta(days=1))
    bag_of_words = model.vector
    model.vector = lambda text: bag_of_words(FACT if "apiarist" in text else text)
    model.claims(HIVES, FACT)
    await site.start(refresh_when_idle=True)
    account = await site.account(shared=())
    await account.extract(HIVES)
    return account


async def test_the_first_search_after_a_message_completes_finds_its_fact_by_meaning(with_new_fact):
    assert FACT in await with_new_fact.found("apiarist")


async def test_the_first_context_after_a_message_completes_has_its_fact_too(with_new_fact):
    asked = {"query": "apiarist", "peer_key": "orla", "scope_path": "/team"}

    assert FACT in (await with_new_fact.call("POST", "context", **asked))["text"]


@pytest.mark.parametrize("reason", ["has the words", "another reader", "old", "backlog", "busy"])
async def test_a_search_waits_for_no_vector_that_it_does_not_need_or_cannot_soon_have(
    model, with_new_fact, monkeypatch, reason
):
    asked = []
    monkeypatch.setattr(idle_refresh.IdleRefresher, "expedite", lambda *it: asked.append(it))
    if reason == "old":
        monkeypatch.setattr(search_start, "NEW_STATEMENT_AGE", timedelta())
    elif reason == "busy":
        monkeypatch.setattr(load_gauge.LoadGauge, "holds_back", lambda *_: True)
    elif reason == "backlog":
        model.hold()
        await with_new_fact.batch([turn(f"Note {n}", session_id=f"{n}") for n in range(100)])
    query = "keeps bees" if reason == "has the words" else "apiarist"

    found = await with_new_fact.found(query, "ivo" if reason == "another reader" else "orla")

    assert (FACT in found, asked) == (reason == "has the words", [])


async def test_a_quiet_account_waits_for_no_room_that_another_takes_up(site, model, monkeypatch):
    monkeypatch.setattr(load_gauge.LoadGauge, "wait_for_room", lambda _: asyncio.Event().wait())
    monkeypatch.setattr(load_gauge.LoadGauge, "is_high", True)
    monkeypatch.setattr(load_gauge.RecentWork, "_decay", lambda _: None)
    model.claims(HIVES, FACT)
    await site.start(refresh_when_idle=True)
    busy, quiet = await site.account(), await site.account()
    await busy.batch([turn("Lorem ipsum. " * 8000, "helper", role="assistant")] * 4)

    await quiet.say(HIVES)

    vectors = "projection.vectors WHERE account_id = $1"
    await eventually(lambda: site.count(vectors, quiet.id))
    assert await site.count(vectors, busy.id) == 0
    stream = await site.broker.jetstream.stream_info(stream_name(Lane.PROJECTION))
    assert stream.state.last_seq == 0


async def test_a_backlog_is_left_to_share_its_delayed_refresh(site, idle_account):
    store, account_id = site.store("projection"), UUID(idle_account.id)
    refresher = idle_refresh.IdleRefresher(store, site.broker, load_gauge.LoadGauge())
    await idle_account.batch([turn(f"Note {n}") for n in range(50)])

    await refresher.expedite(account_id)
    assert await site.count(f"{WAITING} + interval '1 day'") == 1

    await site.pool.execute("UPDATE ledger.outbox SET priority = 'backfill' WHERE lane = 'ingest'")
    await refresher.expedite(account_id)
    assert await site.count(f"{WAITING} + '{idle_refresh.BACKFILL_DELAY}'") == 0


async def test_an_early_start_waits_for_no_erasure(site, idle_account):
    """Accounts are started one after another, so the others would wait as well."""
    store, account_id = site.store("projection"), UUID(idle_account.id)
    await idle_account.say(HIVES)
    limits = {"backlog": 16, "backfill_delay": timedelta(), "lease": timedelta(minutes=1)}

    async with site.pool.acquire() as erasure, erasure.transaction(), asyncio.timeout(5):
        await erasure.execute("SELECT set_config('memhouse.account', $1, true)", idle_account.id)
        await erasure.execute(f"SELECT pg_advisory_xact_lock({ERASURE_LOCK})")
        assert not await store.call(account_id, idle_refresh.CLAIM_EARLY, **limits)

    assert await store.call(account_id, idle_refresh.CLAIM_EARLY, **limits)


async def test_a_process_has_no_room_while_its_loop_is_busy(monkeypatch):
    monkeypatch.setattr(load_gauge, "SAMPLE_SECONDS", 0.001)
    monkeypatch.setattr(load_gauge, "MAX_TICKS", 5)
    monkeypatch.setattr(time, "thread_time", lambda: time.monotonic() * 100)
    waiting = asyncio.create_task(load_gauge.LoadGauge().wait_for_room())

    assert not (await asyncio.wait([waiting], timeout=0.1))[0]

    monkeypatch.setattr(time, "thread_time", lambda: 0)
    await waiting


async def test_many_scopes_take_no_more_statements_or_calls_than_one(site, model, monkeypatch):
    await site.start(lanes=["projection"])
    monkeypatch.setattr(refresh, "EMBEDDER_WAIT_SECONDS", 60)
    execute, counts = Statement.execute, []

    def counted(statement, *arguments):
        counts[-1] += "projection." in statement.sql or "ledger.runs" in statement.sql
        return execute(statement, *arguments)

    for scopes in (1, 30):
        account = await site.account()
        await account.batch(notes(scopes))
        counts.append(0)
        with monkeypatch.context() as patch:
            patch.setattr(Statement, "execute", counted)
            await start_one_refresh(site)
            await eventually(lambda: is_idle(site))

    assert [len(texts) for texts in embedded(model)] == [1, 30]
    assert counts[0] == counts[1] <= 12
    assert await site.count("projection.vectors") == 31
    assert await site.count("ledger.runs WHERE kind = 'refresh' AND state = 'completed'") == 31


async def test_a_hanging_embedder_holds_back_only_the_vectors(site, model, monkeypatch):
    monkeypatch.setattr(refresh, "PAGE_CHANGES", 10)
    monkeypatch.setattr(refresh, "TIME_SLICE_SECONDS", 0)
    await site.start(lanes=())
    worker = await site.start(["projection"], drain_seconds=0.01, lease_seconds=1)
    account = await site.account()
    await account.batch([*notes(3), *(turn(f"Crate {n}") for n in range(40))])
    model.hold()

    await start_one_refresh(site)

    async def has_all_text():
        return await site.count("projection.recall_documents") == 43

    await eventually(has_all_text)
    last = await site.value("SELECT max(due_at) FROM ledger.outbox WHERE state = 'leased'")

    async def all_are_renewed():
        return await site.count("ledger.outbox WHERE state = 'leased' AND due_at > $1", last) == 4

    await eventually(all_are_renewed)
    await worker.aclose()
    assert await site.count("ledger.outbox WHERE state = 'leased'") == 0
    assert await site.count("ledger.runs WHERE kind = 'refresh' AND attempt > snoozes") == 0


async def test_a_scope_that_cannot_be_indexed_fails_alone(site):
    await site.start(lanes=["projection"])
    account = await site.account()
    await account.batch(notes(4))
    broken = await site.value("SELECT id FROM ingest.scopes WHERE path = '/2'")
    await site.break_writes("projection.cursors", f"NEW.scope_id = '{broken}'")

    await start_one_refresh(site)
    await site.settle("projection")

    assert await site.count("projection.vectors") == 3
    assert await site.rows("SELECT scope_id FROM ledger.runs WHERE given_up") == [(broken,)]


async def test_a_write_blocks_no_accept_and_is_fenced_by_every_lease(site, idle_account):
    store, account_id = site.store("projection"), UUID(idle_account.id)
    runner = JobRunner(store, TokenSigner(SIGNING_KEY), timedelta(minutes=5))
    await idle_account.batch(notes(2))
    own, other = [run_id for (run_id,) in await site.rows(f"SELECT run_id FROM {WAITING}")]
    [job] = await runner.claim(account_id, Lane.PROJECTION, [own], unreleased=True)

    async with RefreshBatch.around(store, job.claim, runner.lease) as batch:
        async with store.unit_of_work(account_id) as uow:
            await batch.fence(uow)
            await asyncio.create_task(idle_account.batch(notes(2)), context=Context())
            await site.pool.execute(
                "UPDATE ledger.outbox SET state = 'released' WHERE run_id = $1", other
            )
            takeover = asyncio.create_task(
                runner.claim(account_id, Lane.PROJECTION, [other]), context=Context()
            )
            await eventually(lambda: site.count("pg_locks WHERE NOT granted"))
        assert await takeover

        with pytest.raises(LeaseLost):
            async with store.unit_of_work(account_id) as uow:
                await batch.fence(uow)
