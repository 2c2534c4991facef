"""Walks the catalogue, so that a new table, view or function cannot escape the rules."""

import re
from uuid import UUID

import asyncpg
import pytest

from memhouse_deploy.settings import GRPC_SERVICES
from memhouse_store.sql import Query, Statement
from tests.support.furnishing import fill_every_table

OURS = "nspname NOT IN ('pg_catalog', 'information_schema', 'public', 'pg_toast')"
DURABLE = "obj_description(c.oid) = 'durable'"
RELATIONS = f"pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE {OURS}"


async def visible_rows(site, account_id):
    counts = {}
    for service in GRPC_SERVICES:
        readable = await site.rows(
            f"""SELECT c.oid::regclass::text FROM {RELATIONS} AND relkind IN ('r', 'v', 'p', 'm')
                AND has_any_column_privilege($1, c.oid, 'SELECT')""",
            f"memhouse_{service}",
        )
        async with site.store(service).unit_of_work(account_id) as uow:
            for (name,) in readable:
                counts[service, name] = await uow.one(Query(int, f"SELECT count(*) FROM {name}"))
    return counts


async def test_no_role_sees_a_row_without_declaring_its_account(site, model):
    await site.start(allowed_folders=str(site.settings["blob_dir"]), allowed_hosts="127.0.0.1")
    account = await site.account()
    await fill_every_table(site, account, model)

    own = await visible_rows(site, UUID(account.id))
    assert {name for (_, name), rows in own.items() if not rows} == {
        "admin.unfolded_names",
        "document.due_connectors",
        "governance.due_follow_ups",
        "governance.unfinished_erasures",
    }
    assert not any((await visible_rows(site, None)).values())
    assert not any((await visible_rows(site, UUID(int=1))).values())


async def test_every_table_forces_row_security_and_declares_its_lifetime(site):
    tables = await site.rows(f"""
        SELECT relrowsecurity AND relforcerowsecurity, relowner::regrole::text,
               obj_description(c.oid) IN ('durable', 'rebuildable', 'local')
        FROM {RELATIONS} AND relkind IN ('r', 'p')
    """)

    assert set(tables) == {(True, "memhouse_owner", True)}


async def test_every_unique_index_holds_the_account(site):
    """A uniqueness check ignores row security, so it would tell of another Account's rows."""
    shared = await site.rows("""
        SELECT indexname FROM pg_indexes WHERE schemaname NOT IN ('pg_catalog', 'public')
        AND indexdef LIKE 'CREATE UNIQUE%' AND indexdef NOT LIKE '%account_id%' ORDER BY 1
    """)

    assert shared == [
        ("accounts_name_key",),
        ("credentials_secret_hash_key",),
        ("outbox_concurrency_key",),
    ]


async def test_no_role_bypasses_row_security(site):
    assert not await site.count(
        "pg_roles WHERE rolname LIKE 'memhouse%' AND (rolsuper OR rolbypassrls)"
    )


async def test_only_the_named_functions_cross_accounts(site):
    crossing = await site.rows(f"""
        SELECT proname FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace
        WHERE {OURS} AND proowner <> 'memhouse_owner'::regrole ORDER BY 1
    """)

    assert [name for (name,) in crossing] == [
        "account_ids",
        "accounts_due",
        "census",
        "due_backlog",
        "find_account",
        "find_key",
        "recall_lost_jobs",
        "release_jobs",
        "unclaimed_jobs",
    ]


async def test_a_routine_has_no_rights_of_its_own(site):
    """Anybody may call one, so it must first assume a role, which PostgreSQL checks."""
    routines = await site.rows("""
        SELECT proname, prosecdef, prosrc FROM pg_proc
        WHERE pronamespace = 'routines'::regnamespace AND proname <> 'enter'
    """)

    assert routines
    for name, is_definer, source in routines:
        assert not is_definer, name
        assert re.search(r"^BEGIN\s+PERFORM routines\.enter\(service, ", source, re.M), name


async def test_a_login_cannot_call_a_routine_as_a_service_that_it_may_not_assume(site):
    async with site.pool.acquire() as connection:
        await connection.execute("BEGIN; SET LOCAL SESSION AUTHORIZATION memhouse_scaler")
        with pytest.raises(asyncpg.InsufficientPrivilegeError, match="to set role"):
            await connection.fetch("SELECT * FROM routines.api_key('admin', '')")
        await connection.execute("ROLLBACK")


async def test_portability_writes_nothing_in_an_account_that_is_in_use(site, idle_account):
    store, account_id = site.store("portability"), UUID(idle_account.id)
    for table in await site.rows(f"SELECT c.oid::regclass::text FROM {RELATIONS} AND {DURABLE}"):
        name = table[0]
        for statement in (f"INSERT INTO {name} DEFAULT VALUES", f"DELETE FROM {name}"):
            refusals = (asyncpg.InsufficientPrivilegeError, asyncpg.NotNullViolationError)
            with pytest.raises(refusals if name == "admin.accounts" else refusals[0]):
                async with store.unit_of_work(account_id) as uow:
                    await uow.execute(Statement(statement))
    async with store.unit_of_work(account_id) as uow:
        assert not await uow.exists(
            Statement("UPDATE admin.accounts SET ready = false RETURNING true")
        )


async def test_any_other_service_reaches_only_its_own_tables_and_the_ledger(site):
    for service in {*GRPC_SERVICES} - {"portability"}:
        schemas = await site.rows(
            f"""SELECT DISTINCT nspname FROM {RELATIONS} AND (
                has_any_column_privilege($1, c.oid, 'INSERT, UPDATE')
                OR has_table_privilege($1, c.oid, 'DELETE, TRUNCATE')
                OR relkind = 'r' AND has_any_column_privilege($1, c.oid, 'SELECT'))""",
            f"memhouse_{service}",
        )
        assert {name for (name,) in schemas} <= {service, "ledger"}


@pytest.mark.parametrize(
    ("service", "statement"),
    [
        ("ingest", "UPDATE ingest.messages SET content = ''"),
        ("ingest", "UPDATE ingest.peers SET key = ''"),
        ("ingest", "INSERT INTO ingest.scopes VALUES (gen_random_uuid(), gen_random_uuid(), '/')"),
        ("governance", "UPDATE governance.knowledge SET statement = ''"),
        ("governance", "UPDATE governance.decision_rows SET verdict = ''"),
        ("governance", "DELETE FROM governance.decision_rows"),
        ("governance", "UPDATE governance.admissions SET target = ''"),
        ("governance", "DELETE FROM governance.admissions"),
        ("governance", "UPDATE governance.rules SET gate_a = 'review'"),
        ("extraction", "SELECT ingest.stamp_message(gen_random_uuid(), 1, NULL, true)"),
    ],
)
async def test_what_is_immutable_or_anothers_cannot_be_written(site, service, statement):
    with pytest.raises(
        asyncpg.InsufficientPrivilegeError, match=r"permission denied|row-level security"
    ):
        async with site.store(service).unit_of_work(UUID(int=1)) as uow:
            await uow.execute(Statement(statement))
