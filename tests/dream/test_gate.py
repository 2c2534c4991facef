"""When a pass runs, and what triggers it."""

import time
from dataclasses import replace
from datetime import timedelta

import pytest

from memhouse_admin.operations.schedule import Schedule
from memhouse_extraction.dream.skip_policy import DreamLimits, ScopeActivity, reason_to_skip
from memhouse_jobs.dream_runs import DreamTrigger
from tests.support.client import refusal
from tests.support.dreams import CORK, LEEDS, counted, known, pet, reports, says, watermarks
from tests.support.waiting import eventually

MINUTE = timedelta(minutes=1)
LIMITS = DreamLimits(3, 5 * MINUTE, 30 * MINUTE, 20, 120, 60, 0.8)
READY = ScopeActivity(3, None, 9 * MINUTE, 5 * MINUTE, 30 * MINUTE, False, 0.79)
AT_ONCE = {"dream_idle_seconds": 0, "dream_interval_seconds": 0}
IDLE = {"experimental_dream_idle_scheduler": True}
NOT_DREAMING = ("ingest", "governance", "projection")


@pytest.mark.parametrize(
    ("facts", "reason", "when_forced"),
    [
        ({}, None, None),
        ({"since_last_pass": None}, None, None),
        ({"changes": 0}, "no_changes", "no_changes"),
        ({"changes": 2}, "too_few_changes", None),
        ({"since_last_change": 4 * MINUTE}, "not_idle", None),
        ({"since_last_change": MINUTE, "since_first_change": 360 * MINUTE}, None, None),
        ({"since_last_pass": 29 * MINUTE}, "too_soon", None),
        ({"changes": 1, "since_last_pass": MINUTE, "is_partial": True}, None, None),
        ({"budget_spent": 0.8, "is_partial": True}, "budget", "budget"),
    ],
)
def test_each_bound_holds_by_itself(facts, reason, when_forced):
    activity = replace(READY, **facts)

    assert reason_to_skip(LIMITS, DreamTrigger("hourly"), activity) == reason
    assert reason_to_skip(LIMITS, DreamTrigger("admin", force=True), activity) == when_forced


@pytest.mark.parametrize(
    ("bound", "reason"),
    [
        ({"dream_min_changes": 3}, "too_few_changes"),
        ({"dream_idle_seconds": 600}, "not_idle"),
        ({"dream_interval_seconds": 600}, "too_soon"),
    ],
)
async def test_a_skip_says_why_and_leaves_the_watermark(site, model, team_with, bound, reason):
    team = await team_with(**AT_ONCE | bound)
    await team.bees()
    await team.dream()
    await says(team, CORK)
    await says(team, LEEDS)
    before = await watermarks(site), len(model.chats)

    run = await team.dream(force=False)

    assert (run["decision"], run["reason"], counted(run)) == ("skipped", reason, {"changes": 2})
    assert (await watermarks(site), len(model.chats)) == before
    assert counted(await team.dream())["changes"] == 2


async def test_it_stops_while_extraction_still_has_tokens(team, model):
    await says(team, CORK)
    await says(team, LEEDS)
    await team.site.settle()
    spent = (await team.ada.call("GET", "usage"))["tokens_today"]
    await team.ada.call("PUT", "budget", daily_tokens=int(int(spent) * 1.2))

    run = await team.dream()

    assert (run["decision"], run["reason"], model.dreams) == ("skipped", "budget", [])
    assert await team.bees()
    await team.ada.call("PUT", "budget")
    assert counted(await team.dream())["changes"] == 3


async def test_the_local_provider_consolidates_and_asks_for_a_model(team, model):
    await team.ada.call("PUT", "models/dream_reasoner", provider="local")
    await pet(team, "Rex")
    await pet(team, "Tom")

    run = await team.dream()

    assert (run["decision"], run["reason"], model.dreams) == ("passed", "needs_model", [])
    assert "Orla has pets named Rex and Tom." in await known(team)


async def test_the_hourly_sweep_queues_one_run_for_each_changed_scope(site, team_with):
    team = await team_with(**AT_ONCE)
    await says(team, CORK)
    await team.states("I row.", "Orla rows.", place={"scope_path": "/club"})
    await team.agent.extract("Hello", scope_path="/quiet")
    schedule, hour = Schedule(site.store("admin")), int(time.time() // 3600)

    for ahead in (1, 1, 2):
        await schedule.fire(hour + ahead)
        await site.settle()

    found = [(r["scope_path"], r["trigger"], r["decision"]) for r in await reports(team)]
    assert sorted(found) == [("/club", "hourly", "passed"), ("/team", "hourly", "passed")]


async def test_an_admin_may_name_a_scope_and_nobody_else_may_call(team):
    for path in ("/team", "/team/west", "/teams"):
        await team.states("I row.", "Orla rows.", place={"scope_path": path})

    await team.ada.call("POST", "operations/dream", scope_path="/team")

    assert sorted(run["scope_path"] for run in await reports(team)) == ["/team", "/team/west"]
    assert (await refusal(team.cleo.call("POST", "operations/dream"))).status == 403


async def test_the_idle_scheduler_is_off_by_default(team):
    await team.bees()

    assert await reports(team) == []


async def test_an_idle_run_is_made_with_its_fact_and_wakes_after_it(site, model, team_with):
    team = await team_with(lanes=NOT_DREAMING, dream_idle_seconds=700, **IDLE)
    await site.break_writes("ledger.runs", "NEW.kind = 'dream'")
    model.claims("I keep bees.", "Orla keeps bees.")
    message_id = await team.agent.say("I keep bees.")
    await team.agent.set_back(message_id)
    assert await site.count("governance.knowledge") == 0

    await site.mend_writes()
    await site.settle("ingest")
    await says(team, CORK)

    assert await site.rows("""
        SELECT max(due_at) - max(changed_at) FROM ledger.outbox o, governance.knowledge k
        WHERE lane = 'dream'
    """) == [(timedelta(seconds=700),)]
    assert len(await reports(team)) == 2


async def test_an_older_generation_is_superseded_before_any_work(site, model, team_with):
    team = await team_with(lanes=NOT_DREAMING, **AT_ONCE, **IDLE)
    await says(team, CORK)
    await says(team, LEEDS)
    model.claims("I row.", "Orla rows.")
    for _ in range(2):
        await team.agent.extract("I row.", request_id="once")
    await site.settle("projection")
    embedded = len(model.embeddings)

    await site.start(["extraction"], ["dream"], **AT_ONCE)
    await site.settle("dream")

    runs = sorted(await reports(team), key=lambda run: run["created_at"])
    assert [run["decision"] for run in runs] == ["superseded", "superseded", "passed"]
    assert (len(model.dreams), len(model.embeddings) - embedded) == (1, 1)


async def test_an_idle_run_that_comes_too_soon_waits_for_the_interval(site, team_with):
    team = await team_with(experimental_dream_idle_scheduler=True, dream_idle_seconds=0)
    await team.bees()
    await site.settle()

    await team.states("I row.", "Orla rows.")

    put_off = "ledger.outbox WHERE lane = 'dream' AND due_at > now() + interval '25 minutes'"
    await eventually(lambda: site.count(put_off))
    await site.pool.execute("UPDATE governance.watermarks SET passed_at = now() - interval '1 day'")
    await site.settle()
    assert [run["decision"] for run in await reports(team)] == ["passed", "passed"]
