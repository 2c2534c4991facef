"""What one message costs between its claim and its commit: statements and row versions."""

from memhouse_models import availability, usage_meter
from memhouse_store.sql import Statement
from tests.support.sql_checks import DECLARED
from tests.support.waiting import eventually

CYCLE, COMMUTES = "I cycle to the office.", "Orla commutes by bike."
COUNTED = ("memhouse_extraction", "memhouse_models", "memhouse_governance", "memhouse_jobs.queue")


async def test_a_verified_fact_takes_five_statements_and_one_row_version(site, model, monkeypatch):
    monkeypatch.setattr(availability, "PERMIT_SECONDS", 600)
    monkeypatch.setattr(usage_meter, "FLUSH_INTERVAL_SECONDS", 600)
    await site.start(lanes=["ingest"])
    account = await site.account()
    model.claims(CYCLE, COMMUTES)
    modules, run = {statement: module for module, statement in DECLARED}, []

    async def noting(statement, connection, parameters, execute=Statement.execute):
        if modules.get(statement, "").startswith(COUNTED):
            run.append(modules[statement].rpartition(".")[2])
        return await execute(statement, connection, parameters)

    monkeypatch.setattr(Statement, "execute", noting)
    await site.break_writes("governance.knowledge", event="UPDATE")

    status = await account.extract(CYCLE)

    assert [each["support"] for each in status["knowledge"]] == ["verified"]
    # Only a shared scope, such as this one, needs the statement in `ownership`.
    assert run == ["window_reader", "usage_meter", "message_locks", "ownership", "tables"]
    assert await site.model_calls("ingest_extractor", "verifier") == 2


async def test_a_commit_does_not_wait_for_the_write_of_its_usage(site, model, monkeypatch):
    monkeypatch.setattr(availability, "PERMIT_SECONDS", 600)
    await site.start(lanes=["ingest"])
    account = await site.account()
    model.claims(CYCLE, COMMUTES)
    async with site.pool.acquire() as holder, holder.transaction():
        await holder.execute("LOCK ledger.daily_usage IN SHARE MODE")
        await account.say(CYCLE)
        await eventually(lambda: site.count("governance.knowledge"))

    await eventually(lambda: site.value("SELECT sum(calls) = 2 FROM ledger.daily_usage"))
