"""A change is taken in exactly once, whatever fails or commits late."""

import asyncio
import json

import pytest

from memhouse.projection.v1 import projection_pb2
from memhouse_projection import service as projection
from tests.support.dreams import (
    CORK,
    LEEDS,
    counted,
    known,
    pet,
    queue_dream,
    report,
    says,
    watermarks,
)
from tests.support.model import completion, error
from tests.support.waiting import eventually

THINGS = ("kayak", "piano", "tractor", "telescope", "canoe", "trumpet", "caravan")


async def in_one_microsecond(team):
    statements = [f"Orla owns a {thing}." for thing in THINGS]
    for thing, statement in zip(THINGS, statements, strict=True):
        team.model.claims(f"I own a {thing}.", statement)
    await team.agent.extract(" ".join(f"I own a {thing}." for thing in THINGS))
    assert await team.site.value("SELECT count(DISTINCT changed_at) FROM governance.knowledge") == 1
    return statements


def new_in(dreams):
    return sorted(each["text"] for shown in dreams for each in shown if each.get("new"))


async def set_back(team, run_id):
    async def failed():
        run = await report(team, run_id)
        return run["last_error_class"] and run

    return await eventually(failed)


async def test_bounded_passes_resume_inside_a_microsecond(model, team_with):
    team = await team_with(dream_max_delta=3, dream_max_working_set=5)
    statements = await in_one_microsecond(team)

    run = await team.dream()

    assert counted(run) == {"passes": 3, "changes": 7}
    assert new_in(model.dreams) == sorted(statements)
    assert max(map(len, model.dreams)) == 5


async def test_a_small_context_takes_a_smaller_delta(model, team):
    small = {"provider": "openai", "model": "small", "context_tokens": 2800}
    await team.ada.call("PUT", "models/dream_reasoner", **small)
    statements = await in_one_microsecond(team)

    assert counted(await team.dream())["passes"] > 1
    assert new_in(model.dreams) == sorted(statements)


async def test_a_change_that_commits_late_is_not_passed_over(site, model, team):
    """Its transaction begins first, and is held until a later one's pass has been queued."""
    await team.bees()
    await site.pool.execute("""
        CREATE FUNCTION public.held() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END $$;
        GRANT EXECUTE ON FUNCTION public.held TO PUBLIC;
        CREATE TRIGGER held AFTER INSERT OR UPDATE ON governance.knowledge FOR EACH ROW
        WHEN (NEW.statement ~ 'Cork' AND NEW.changed_at IS NOT NULL) EXECUTE FUNCTION public.held()
    """)
    waiting = """pg_locks JOIN pg_database d ON d.oid = database
                 WHERE NOT granted AND datname = current_database()"""

    async def waiters(count):
        return await site.count(waiting) >= count

    async with site.pool.acquire() as holder, holder.transaction():
        await holder.execute("SELECT pg_advisory_xact_lock(7)")
        late = asyncio.create_task(says(team, CORK))
        await eventually(lambda: waiters(1))
        await team.states("I row.", "Bram rows.", "bram", place={"session_id": "s2"})
        await queue_dream(team)
        await eventually(lambda: waiters(2))
    await late
    await site.settle()

    assert sorted(new_in(model.dreams)) == ["Bram rows.", "Orla keeps bees.", CORK]


async def test_a_change_during_the_models_call_waits_for_the_next_pass(site, model, team):
    await says(team, CORK)
    await team.bees()

    async def meanwhile(body):
        model.on_chat = lambda body: None
        await says(team, LEEDS)

    model.on_chat = meanwhile

    assert [counted(await team.dream())["changes"] for _ in range(2)] == [2, 1]
    assert new_in(model.dreams) == ["Orla keeps bees.", CORK, LEEDS]


async def test_a_clock_that_goes_back_loses_nothing(site, team):
    await team.bees()
    await site.pool.execute("UPDATE governance.knowledge SET changed_at = now() + interval '1 h'")
    await team.dream()
    await site.pool.execute("UPDATE governance.knowledge SET state = 'rejected'")
    await says(team, CORK)

    assert counted(await team.dream())["changes"] == 1


async def test_its_own_output_is_no_change_and_a_repetition_costs_no_call(team_with, model):
    team = await team_with(dream_synthesis=True)
    await pet(team, "Rex")
    await pet(team, "Tom")
    await says(team, CORK)
    await says(team, "Orla resides in Cork.")
    model.deduces("Orla keeps Rex in Cork.", CORK, "Orla has a pet named Rex.")
    assert counted(await team.dream()).keys() >= {"merged", "aggregates", "deductions"}
    calls = len(model.dreams)

    assert (await team.ada.call("POST", "operations/dream", force=True))["run_ids"] == []
    await pet(team, "Rex")
    assert counted(await team.dream()) == {"passes": 1, "changes": 1}
    assert len(model.dreams) == calls


async def test_two_runs_for_one_change_ask_once(team, model):
    await says(team, CORK)
    await says(team, LEEDS)
    model.hold()
    run_ids = [await queue_dream(team) for _ in range(2)]

    model.release()
    await team.site.settle()

    ended = sorted([(await report(team, each))["decision"] for each in run_ids])
    assert (ended, len(model.dreams)) == (["passed", "skipped"], 1)


@pytest.mark.parametrize("table", ["governance.watermarks", "governance.edges", "ledger.outbox"])
async def test_effects_refresh_and_watermark_commit_together(site, model, team, table):
    model.relates(LEEDS, "contradicts", CORK)
    for statement in (CORK, "Orla resides in Cork.", LEEDS):
        await says(team, statement)
    await site.settle()
    await site.break_writes(table, "NEW.lane = 'projection'" if "outbox" in table else "true")

    run_id = await queue_dream(team)
    await set_back(team, run_id)

    assert (await watermarks(site), await site.count("governance.edges")) == ([], 0)
    assert len(await known(team)) == 3
    await site.mend_writes()
    await site.settle()
    found = counted(await report(team, run_id))
    assert found == {"passes": 1, "changes": 3, "merged": 1, "contradictions": 1}


async def test_a_failure_in_synthesis_leaves_the_updates_edges_unwritten(site, model, team_with):
    team = await team_with(dream_synthesis=True)
    model.relates(LEEDS, "contradicts", CORK)
    await says(team, CORK)
    await says(team, LEEDS)
    model.on_chat = lambda body: error(500) if "deductions" in json.dumps(body) else None

    run_id = await queue_dream(team)
    await set_back(team, run_id)

    assert (await watermarks(site), await site.count("governance.edges")) == ([], 0)
    model.replies()
    await site.skip_delays()
    await site.settle()
    assert counted(await report(team, run_id))["contradictions"] == 1


async def test_one_deadline_covers_both_operations_and_their_repairs(site, model, team_with):
    """Each call alone would be in time. Slowness can only make it fail sooner."""
    team = await team_with(dream_synthesis=True, dream_max_seconds=1)
    await says(team, CORK)
    await says(team, LEEDS)
    replies = [completion("{"), None, completion("{"), None]

    async def slowly(body):
        await asyncio.sleep(0.3)
        return replies.pop(0) if replies else None

    model.on_chat = slowly

    run = await set_back(team, await queue_dream(team))

    assert (run["last_error_class"], await watermarks(site)) == ("deadline_exceeded", [])


@pytest.mark.parametrize("fault", [{"id": "Zanzibar"}, {"type": 0}, {"of_id": "Zanzibar"}])
async def test_a_malformed_candidate_ends_the_run(site, model, team, monkeypatch, caplog, fault):
    cork, leeds = await says(team, CORK), await says(team, LEEDS)
    sound = {"type": projection_pb2.CANDIDATE_TYPE_KNOWLEDGE, "id": cork, "of_id": leeds}

    async def as_another_version_might(*_):
        return [projection_pb2.Neighbour(**sound | fault)]

    monkeypatch.setattr(projection, "find_neighbours", as_another_version_might)

    run = await team.dream()

    assert (run["status"], run["last_error_class"]) == ("terminal", "malformed_candidate")
    assert await site.value("SELECT attempt FROM ledger.runs WHERE id = $1", run["id"]) == 1
    assert (await watermarks(site), model.dreams) == ([], [])
    assert f"has a bad {next(iter(fault))}" in caplog.text
    assert "Zanzibar" not in caplog.text


async def test_an_erasure_during_the_models_call_leaves_nothing_of_the_pass(site, model, team):
    model.relates(LEEDS, "contradicts", CORK)
    await says(team, CORK)
    await says(team, LEEDS)
    (source,) = (await known(team))[LEEDS]["source_message_ids"]

    async def meanwhile(body):
        model.on_chat = lambda body: None
        await team.ada.call("POST", "erasures", message_id=source)

    model.on_chat = meanwhile

    run = await team.dream()

    assert (run["status"], counted(run)) == ("completed", {"passes": 1, "changes": 1})
    assert (list(await known(team)), await team.queue()) == ([CORK], [])
