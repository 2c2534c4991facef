"""Each table, key, index and hot query keeps to one Account, so the schema can be split by it.

docs/concepts/distribution.md explains the rules and their exceptions.
"""

import json
import re
from typing import NamedTuple

from memhouse_jobs.kinds import Lane
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork
from tests.store.test_row_security import OURS, RELATIONS

CROSS_ACCOUNTS = {
    "admin.accounts_name_key": "A sign-in finds its Account by name.",
    "admin.credentials_secret_hash_key": "An API key is presented without its Account.",
    "ledger.outbox_concurrency_key": "Some kinds of job run one at a time in the deployment.",
    "ledger.outbox_in_flight": "It has only published and running jobs, for the relay and claims.",
    "ledger.outbox_waiting": "The relay takes due jobs from each Account in turn.",
}
# These begin with a value that only one Account has, although it is not a row's id.
DERIVED_FROM_AN_ID = {
    "governance.decisions_with_notes": "An actor is a person's or a key's id, as text.",
    "governance.knowledge_by_dedup_key": "The key is a hash that covers the scope's id.",
    "governance.knowledge_in_set": "The key is a hash that covers the scope's id.",
}
AUTO_EXPLAIN = {
    "session_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": 0,
    "auto_explain.log_nested_statements": "on",  # those in functions, and foreign keys' checks
    "auto_explain.log_verbose": "on",
    "auto_explain.log_format": "json",
    "auto_explain.log_level": "info",  # which is sent to the client
    # The tables are tiny, so make the planner show which index it has for each query.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
}


class Index(NamedTuple):
    name: str
    is_unique: bool
    columns: list[str]
    leads_with_uuid: bool

    @property
    def leads_with_an_id(self):
        """The Account's own, or that of a row, which is in only one Account."""
        is_id = self.leads_with_uuid and self.columns[0] != "audience"
        return is_id or self.name in DERIVED_FROM_AN_ID


async def indexes_of(site):
    rows = await site.rows(f"""
        SELECT indexrelid::regclass::text, indisunique,
               ARRAY(SELECT pg_get_indexdef(indexrelid, n, true)
                     FROM generate_series(1, indnkeyatts) n),
               (SELECT atttypid = 'uuid'::regtype FROM pg_attribute
                WHERE attrelid = indexrelid AND attnum = 1)
        FROM pg_index, {RELATIONS} AND c.oid = indrelid
    """)
    return {row[0]: Index(*row) for row in rows}


async def test_every_table_key_and_index_keeps_to_one_account(site):
    tables = await site.rows(f"""
        SELECT c.oid::regclass::text, relpersistence = 'p' AND EXISTS (
            SELECT FROM pg_attribute
            WHERE attrelid = c.oid AND attnum = 1 AND attname = 'account_id' AND attnotnull)
        FROM {RELATIONS} AND relkind IN ('r', 'p', 'm')
    """)
    # Each table's first column is its Account.
    foreign_keys = await site.rows(f"""
        SELECT conname, array_position(conkey, 1) = array_position(confkey, 1)
        FROM pg_constraint JOIN pg_namespace n ON n.oid = connamespace
        WHERE {OURS} AND contype = 'f'
    """)
    indexes = await indexes_of(site)
    without_account = [each for each in indexes.values() if "account_id" not in each.columns]
    crossing = {
        each.name for each in without_account if each.is_unique or not each.leads_with_an_id
    }

    assert min(len(tables), len(foreign_keys), len(without_account)) > 10
    # An unlogged table would fail here too: a replica cannot read one.
    assert [name for name, fits in tables + foreign_keys if not fits] == []
    assert crossing == CROSS_ACCOUNTS.keys() - {"ledger.outbox_waiting"}  # its third column
    assert {*CROSS_ACCOUNTS, *DERIVED_FROM_AN_ID} <= indexes.keys()


async def record_plans(site, monkeypatch):
    """Return a dict that gets the plans of each statement that new connections run, by its SQL.

    It leaves out calls of the functions that cross Accounts, which test_row_security.py lists, and
    of the routine that finds a key through one of them.
    """
    crossing = await site.value(
        "SELECT string_agg(proname, '|') FROM pg_proc WHERE proowner = 'memhouse_crossing'::regrole"
    )
    for table in await site.tables():  # or the plans would depend on when it is analysed
        await site.pool.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
    database, plans = await site.value("SELECT current_database()"), {}
    for name, value in AUTO_EXPLAIN.items():
        await site.pool.execute(f"ALTER DATABASE {database} SET {name} = {value}")

    def record(_, message):
        explained = json.loads(message.message.partition("plan:\n")[2])
        plans.setdefault(" ".join(explained["Query Text"].split()), []).append(explained["Plan"])

    async def committing(uow, commit=UnitOfWork.commit):
        connection = uow._connection
        connection.add_log_listener(record)
        try:
            await commit(uow)
        finally:
            connection.remove_log_listener(record)

    async def listening(statement, connection, parameters, execute=Statement.execute):
        if not re.search(rf"\.({crossing}|api_key)\(", statement.sql):
            connection.add_log_listener(record)
        try:
            return await execute(statement, connection, parameters)
        finally:
            connection.remove_log_listener(record)

    monkeypatch.setattr(Statement, "execute", listening)
    monkeypatch.setattr(UnitOfWork, "commit", committing)
    return plans


def scans_in(plan):
    if "Relation Name" in plan and "Scan" in plan["Node Type"] and plan["Schema"] != "pg_catalog":
        yield plan
    for child in plan.get("Plans", ()):
        yield from scans_in(child)


def keeps_to_one_account(scan, index):
    """Whether the index is entered by its first column, and at one Account's entries."""
    condition = scan.get("Index Cond", "")
    bound = set(re.findall(r"\.\"?(\w+)\"? (?:=|IS NULL)", condition))
    if not index or not (index.columns[0] in bound or "CASE" in condition):
        return False
    return index.leads_with_an_id or "account_id" in bound


async def test_every_hot_query_reads_only_its_own_accounts_rows(site, model, monkeypatch):
    indexes, plans = await indexes_of(site), await record_plans(site, monkeypatch)
    await site.start(lanes=(Lane.INGEST, Lane.PROJECTION))
    account = await site.account()
    model.claims("I keep bees.", "Orla keeps bees.")
    await account.extract("I keep bees.", request_id="1", tags=["hobby"])
    await account.add("Bees make honey.")
    for _ in ("before indexing", "after it"):
        assert await account.search("Which bees did Orla keep in March 2026?")
        assert await account.search("bees", filter={"tags": ["hobby"]})
        reader = {"scope_path": "/team", "peer_key": "orla", "session_id": "s1"}
        await account.call("POST", "context", query="bees", **reader)
        await site.settle("projection")

    scans = [
        (sql, scan, f"{scan['Schema']}.{scan.get('Index Name')}")
        for sql, explained in plans.items()
        for plan in explained
        for scan in scans_in(plan)
    ]
    faults = {
        f"{scan['Relation Name']} by {index} on {scan.get('Index Cond')}: {sql[:80]}"
        for sql, scan, index in scans
        if index != "ledger.outbox_in_flight" and not keeps_to_one_account(scan, indexes.get(index))
    }
    read = {scan["Relation Name"] for _, scan, _ in scans}
    assert read >= {"messages", "knowledge", "chunks", "vectors", "audit_heads", "runs"}
    assert "keyword_segments" in read
    assert not faults, "\n".join(faults)
