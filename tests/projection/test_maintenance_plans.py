"""A refresh's stages, the job that a burst shares, and maintenance plans."""

import asyncio
import json

import pytest

from memhouse_projection.indexing import refresh
from tests.admin.test_recovery import AGE, reconcile
from tests.support.client import refusal, turn
from tests.support.model import error
from tests.support.waiting import eventually

STAGES = [
    "index_sources",
    "index_knowledge",
    "rebuild_recall_documents",
    "resolve_entities",
    "refresh_context",
]
FULL = dict.fromkeys(STAGES, "completed")
MINIMAL = FULL | dict.fromkeys(STAGES[3:], "profile_disabled")
HIVES = "I keep bees in Galway."


@pytest.fixture(autouse=True)
def script(model):
    model.claims(HIVES, "Orla keeps bees in Galway.")


async def outcomes(site, path):
    found = await site.rows(
        """SELECT outcome FROM ledger.runs r JOIN ingest.scopes s ON s.id = scope_id
           WHERE kind = 'refresh' AND path = $1 ORDER BY r.created_at""",
        path,
    )
    return [json.loads(outcome) for (outcome,) in found]


async def entries(site, path):
    tables = ("postings", "vectors", "recall_documents", "mentions", "card_entries")
    rows = "projection.{} JOIN ingest.scopes ON id = scope_id WHERE path = $1"
    return [bool(await site.count(rows.format(table), path)) for table in tables]


async def experiment(account, path="/lab"):
    await account.admin.batch([turn(HIVES, scope_path=path)], maintenance_plan="minimal")


async def test_a_burst_and_its_facts_share_one_run_of_five_stages(site, model):
    await site.start(lanes=["ingest"])
    account = await site.account()
    await account.batch([turn(HIVES), *(turn(f"Note {n}") for n in range(30))])
    await site.settle("ingest")

    await site.start(["projection"])
    await site.settle("projection")

    assert await outcomes(site, "/team") == [FULL]
    assert await entries(site, "/team") == [True] * 5
    assert await site.count("ledger.runs WHERE kind = 'refresh' AND attempt = 1") == 1


async def test_a_refresh_reads_and_writes_only_what_changed(site, account, monkeypatch):
    await account.batch([turn(f"Crate {n} is in Galway") for n in range(40)])
    await site.settle()
    before = await site.rows(
        "SELECT xmin::text FROM projection.keyword_segments WHERE postings ? 'crate'"
    )
    read, read_page = [], refresh.read_page

    async def watched(*arguments):
        page = await read_page(*arguments)
        read.extend(change.item.text for change in page)
        return page

    monkeypatch.setattr(refresh, "read_page", watched)
    await account.extract(HIVES)
    await site.settle()

    assert set(read) == {HIVES, "Orla keeps bees in Galway."}
    assert before == await site.rows(
        "SELECT xmin::text FROM projection.keyword_segments WHERE postings ? 'crate'"
    )


async def test_a_fact_that_commits_after_a_later_refresh_is_indexed(site, account):
    facts = "projection.postings WHERE term = 'orla'"
    async with site.pool.acquire() as other, other.transaction():
        await other.execute("LOCK governance.knowledge IN SHARE MODE")
        await account.say(HIVES)
        await eventually(lambda: site.count("pg_locks WHERE NOT granted"))
        await account.say("The hare", "bram", session_id="quick")
        await site.settle("projection")
        assert await site.count("projection.postings WHERE term = 'hare'") == 1
        before = await site.count(facts)

    await site.settle()

    assert await site.count(facts) == before + 1


async def test_the_minimal_plan_is_one_requests_alone(site, account):
    await asyncio.gather(experiment(account), account.say(HIVES))
    await site.settle()

    assert await outcomes(site, "/lab") == [MINIMAL]
    assert await outcomes(site, "/team") == [FULL]
    assert await entries(site, "/lab") == [True, True, True, False, False]
    assert await entries(site, "/team") == [True] * 5
    assert HIVES in await account.found("bees", scope_path="/lab")


async def test_only_an_admin_chooses_a_plan(idle_account):
    refused = await refusal(idle_account.batch([turn(HIVES)], maintenance_plan="minimal"))

    assert (refused.status, refused.field) == (403, "maintenance_plan")


async def test_retries_keep_the_plan(site, account, model):
    model.on_chat = model.on_embed = lambda body: error(503)
    await experiment(account)
    await site.skip_delays()
    await eventually(lambda: model.chats and model.embeddings)
    await account.say("Hello")

    model.on_chat = model.on_embed = lambda body: None
    await site.settle()

    assert await outcomes(site, "/lab") == [MINIMAL]
    assert await site.count("projection.vectors") == 3


async def test_reconciliation_neither_repairs_an_omission_nor_widens_a_repair(site, account):
    await asyncio.gather(experiment(account), account.say(HIVES))
    await site.settle()
    await site.pool.execute(AGE)
    assert (await reconcile(site, account))["scopes"] == 0

    await site.pool.execute("""
        TRUNCATE projection.recall_documents, projection.keyword_segments, projection.totals,
                 projection.mentions;
        DELETE FROM projection.cursors WHERE index IN ('keywords', 'entities')
    """)
    assert (await reconcile(site, account))["scopes"] == 2
    await site.settle()

    assert await entries(site, "/lab") == [True, True, True, False, False]
    assert await entries(site, "/team") == [True] * 5


async def test_a_later_full_refresh_makes_up_what_an_experiment_left_out(site, account):
    await experiment(account)
    await site.settle()

    await account.say("Hello", scope_path="/lab")
    await site.settle()

    assert await entries(site, "/lab") == [True] * 5
