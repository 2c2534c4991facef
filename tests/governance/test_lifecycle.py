"""Statements age and expire by their dates. The sweeps only record it."""

from datetime import UTC, datetime

from memhouse_admin.operations.schedule import Schedule
from memhouse_governance.jobs import lifecycle_sweeps
from tests.support.client import turn
from tests.support.team import EVERYBODY

EXPIRIES = "governance.lifecycle_events WHERE to_state = 'expired'"


async def test_reads_respect_the_dates_before_any_sweep(team):
    await team.rule("peer", "internal", revalidate_days=10, expire_days=20)
    bees = await team.bees(place={"occurred_at": "2020-01-01"})

    await team.pass_days(11)
    [found] = await team.agent.search("bees", types=["knowledge"])
    assert (found["state"], await team.readers(bees)) == ("needs_revalidation", EVERYBODY)
    await team.pass_days(10)

    assert (await team.state(bees), await team.readers(bees)) == ("active", set())
    assert not await team.agent.found("bees", types=["knowledge"])
    assert await team.agent.found("bees", types=["knowledge"], as_of="2021-01-01")


async def test_the_hourly_sweeps_are_bounded_and_move_each_statement_once(team, monkeypatch):
    monkeypatch.setattr(lifecycle_sweeps, "STATEMENT_BATCH_SIZE", 2)
    monkeypatch.setattr(lifecycle_sweeps, "BATCHES_PER_ATTEMPT", 2)
    await team.rule("peer", "internal", expire_days=1)
    for n in range(9):
        team.model.claims(f"I own locker {n}.", f"Orla owns locker {n}.")
    await team.agent.batch([turn(f"I own locker {n}.") for n in range(9)])
    await team.site.settle()
    await team.pass_days(2)

    for hour in (1, 1, 2):
        await Schedule(team.site.store("admin")).fire(hour)
    await team.site.settle()

    assert await team.site.count("governance.knowledge WHERE state = 'expired'") == 9
    assert await team.site.count(EXPIRIES) == 9
    assert await team.site.value("SELECT sum(snoozes) FROM ledger.runs WHERE kind = 'expire'")


async def test_a_sweep_that_fails_midway_is_taken_up_again(team):
    await team.rule("peer", "internal", expire_days=1)
    bees = await team.bees()
    await team.pass_days(2)
    await team.site.break_writes("governance.state_changes")
    await team.sweep()
    assert await team.state(bees) == "active"

    await team.site.mend_writes()
    await team.sweep()

    assert (await team.state(bees), await team.site.count(EXPIRIES)) == ("expired", 1)


async def test_saying_it_again_renews_and_revives_but_a_backfill_does_not(team):
    await team.rule("peer", "internal", revalidate_days=10, expire_days=20)
    bees = await team.bees()
    await team.pass_days(11)

    [renewed] = (await team.agent.extract("I keep bees."))["knowledge"]
    await team.pass_days(10)
    await team.agent.extract("I keep bees.", occurred_at="2020-01-01")
    assert (renewed["state"], await team.readers(bees)) == ("active", set())

    [revived] = (await team.agent.extract("I keep bees."))["knowledge"]
    assert datetime.fromisoformat(revived["expires_at"]) > datetime.now(UTC)


async def test_an_aged_statement_about_the_scope_goes_to_a_curator(team):
    await team.rule("scope", "internal", revalidate_days=10)
    text = "Releases ship on Tuesdays."
    releases = await team.states(text, text, subject=None, target="scope")
    await team.pass_days(11)

    [review] = await team.queue()

    assert review["reason"] == "aged"
    assert (await team.decide(releases, "approve"))["knowledge"]["state"] == "active"
    assert await team.queue() == []
