"""Requeueing, the reconciler, its schedule, and pruning."""

import asyncio
import json

from memhouse_admin.operations.schedule import Schedule
from tests.support.client import turn
from tests.support.model import completion, error
from tests.support.team import Team

AGE = """
    UPDATE ingest.messages SET created_at = created_at - interval '2 days';
    UPDATE ledger.runs SET created_at = created_at - interval '2 days',
                           finished_at = finished_at - interval '2 days';
    UPDATE ledger.audit_rows SET at = at - interval '2 days'
"""
LOSE_JOBS = "DELETE FROM ledger.outbox WHERE lane IN ('ingest', 'projection');"
LOSE_RUNS = f"{LOSE_JOBS} DELETE FROM ledger.runs WHERE scope_id IS NOT NULL;"
NOTHING = dict.fromkeys(
    ["messages", "versions", "connectors", "runs", "scopes", "erasures", "follow_ups", "pruned"], 0
)


async def reconcile(site, account):
    run_id = (await account.admin.call("POST", "operations/reconcile"))["run_id"]
    await site.settle("reconciler")
    return json.loads(await site.value("SELECT outcome FROM ledger.runs WHERE id = $1", run_id))


async def reconciling_account(site):
    await site.start(lanes=["reconciler"])
    return await site.account()


async def test_a_failed_run_waits_for_an_admin(site, account, model):
    model.replies(error(401), error(402))
    first, second = [(await account.extract(text))["message_id"] for text in ("One", "Two")]
    await site.settle()
    await site.pool.execute(AGE)

    assert await reconcile(site, account) | {"pruned": 0} == NOTHING
    failed = (await account.admin.call("GET", "operations/failed-runs"))["runs"]
    assert [(run["id"], run["status"], run["last_error_class"]) for run in failed] == [
        (first, "repairable", "credential"),
        (second, "repairable", "quota"),
    ]
    assert await (await site.account()).admin.call("POST", "operations/requeue") == {
        "requeued_count": 0
    }

    await account.admin.call("POST", "operations/requeue", error_class="quota")
    assert (await account.status(second, wait=60))["status"] == "completed"
    assert (await account.admin.call("GET", "operations/lanes"))["lanes"][0]["failed"] == 1
    await account.admin.call("POST", "operations/requeue", run_ids=[first])
    assert (await account.status(first, wait=60))["status"] == "completed"


async def test_a_terminal_run_waits_for_an_admin_too(site, account, model):
    model.replies(*(completion("Not JSON") for _ in range(9)))
    message_id = await account.say("A note")
    await site.settle()
    await site.pool.execute(AGE)

    assert await reconcile(site, account) | {"pruned": 0} == NOTHING
    assert (await account.status(message_id))["status"] == "terminal"
    await account.admin.call("POST", "operations/requeue")
    assert (await account.status(message_id, wait=60))["status"] == "completed"


async def test_lost_work_is_found_when_old_enough_and_a_hundred_at_a_time(site):
    account = await reconciling_account(site)
    await account.batch([turn(f"Note {n}") for n in range(120)])
    await site.pool.execute(LOSE_RUNS)

    assert await reconcile(site, account) == NOTHING
    await site.pool.execute(AGE)
    assert await reconcile(site, account) | {"pruned": 0} == NOTHING | {
        "messages": 100,
        "scopes": 1,
    }
    assert await reconcile(site, account) == NOTHING | {"messages": 20}

    await site.start(["extraction", "projection"])
    await site.settle()
    assert await site.count("ingest.messages WHERE extracted_at IS NOT NULL") == 120
    assert await site.count("projection.vectors") == 120


async def test_lost_versions_and_overdue_connectors_are_found(site, tmp_path):
    await site.start(["ingest", "governance", "projection", "admin"], ["reconciler"])
    documents = await site.start(["document"], (), allowed_folders=str(tmp_path))
    await site.start(["portability", "gateway"], ())
    account = await site.account()
    await account.upload("Hello")
    folder = {"kind": "folder", "location": str(tmp_path), "scope_path": "/team"}
    await account.admin.call("POST", "connectors", name="files", **folder)
    await documents.aclose()
    await site.pool.execute("""
        DELETE FROM ledger.outbox WHERE lane IN ('parse', 'ingest', 'connector');
        DELETE FROM ledger.runs WHERE lane IN ('parse', 'ingest', 'connector');
        UPDATE ingest.versions SET created_at = now() - interval '6 minutes';
        UPDATE document.connectors SET due_at = now() - interval '6 minutes'
    """)

    assert await reconcile(site, account) == NOTHING | {"versions": 1, "connectors": 1}
    assert await site.count("ledger.outbox") == 2


async def test_a_run_without_a_job_gets_one(site):
    account = await reconciling_account(site)
    await account.say("A note")
    await site.pool.execute(LOSE_JOBS + AGE)

    assert (await reconcile(site, account))["runs"] == 2
    assert await site.count("ledger.outbox WHERE lane <> 'connector'") == 2


async def test_a_schedule_fires_once_however_many_replicas_keep_it(site, account):
    await site.settle()
    before = await site.count("ledger.runs WHERE kind = 'reconcile'")
    replicas = [Schedule(site.store("admin")) for _ in range(3)]

    for _ in range(2):
        await asyncio.gather(*(replica.fire(hour=1) for replica in replicas))
        await site.settle()

    assert await site.count("ledger.runs WHERE kind = 'reconcile'") == before + 1


async def test_pruning_keeps_replay_safety_status_and_the_latest_plan(site, account, model):
    model.claims("I keep bees.", "Orla keeps bees.")
    status = await account.extract("I keep bees.", request_id="r1")
    await site.settle()
    await site.pool.execute(f"""
        INSERT INTO ledger.runs (account_id, id, kind, lane, priority, scope_id, plan, state,
                                 created_at, finished_at)
        SELECT account_id, gen_random_uuid(), kind, lane, priority, scope_id, 'older', state,
               created_at - interval '1 hour', finished_at
        FROM ledger.runs WHERE kind = 'refresh'; {AGE}
    """)

    await reconcile(site, account)

    kept = await site.rows("SELECT kind, plan FROM ledger.runs WHERE scope_id IS NOT NULL")
    assert kept == [("refresh", "current-v1")]
    assert await account.extract("I keep bees.", request_id="r1") == status
    assert await reconcile(site, account) == NOTHING
    assert (len(model.chats), await site.count("ledger.outbox")) == (1, 0)


async def test_usage_is_kept_for_as_long_as_it_can_be_reported(site, account):
    for text, days in (("One", 2), ("Two", 366)):
        await account.extract(text)
        await site.pool.execute(f"UPDATE ledger.daily_usage SET day = day - {days}")

    await reconcile(site, account)

    assert await site.model_calls("ingest_extractor") == 1


async def test_a_lost_erasure_and_a_lost_follow_up_are_found(site, model):
    await site.start(lanes=["ingest", "reconciler"])
    team = await Team.of(site, model, account := await site.account())
    await team.hearsay()
    erasure = await team.ada.call("POST", "erasures", message_id=await account.say("Forget it"))
    await site.pool.execute("""
        DELETE FROM ledger.outbox WHERE lane = 'governance';
        DELETE FROM ledger.runs WHERE lane = 'governance';
        UPDATE governance.erasures SET requested_at = now() - interval '6 minutes'
    """)

    assert await reconcile(site, account) == NOTHING | {"erasures": 1, "follow_ups": 1}

    await site.start(["governance"])
    await site.settle("governance")
    assert (await team.ada.call("GET", f"erasures/{erasure['erasure_id']}"))["completed_at"]
    assert await site.count("governance.questions") == 1
