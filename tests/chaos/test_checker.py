"""The checker passes a sound deployment, and fails each guarantee that is broken on purpose."""

import ast
import asyncio
import secrets
import sys
from contextlib import AsyncExitStack
from copy import deepcopy
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import asyncpg
import pytest

from tests.chaos import checker
from tests.chaos.faulty_model import FaultyModel
from tests.chaos.run_checker import violations
from tests.chaos.stories import SHARED, STORIES
from tests.chaos.workload import CHANGE_EVERY, Workload
from tests.support.deployment import deployment_on

FIRST = "(SELECT id FROM {} ORDER BY id LIMIT 1)"
# Of the plain messages, and not of the people who change their facts.
MESSAGE = FIRST.format("ingest.messages WHERE content LIKE 'I keep %a.'")
STATEMENT = FIRST.format("governance.knowledge WHERE statement LIKE '% keeps %a.'")


def copy(table, where, changes):
    """SQL that inserts a changed copy of one row."""
    return f"""CREATE TEMP TABLE copy ON COMMIT DROP AS SELECT * FROM {table} WHERE {where} LIMIT 1;
               UPDATE copy SET {changes}; INSERT INTO {table} OVERRIDING SYSTEM VALUE TABLE copy"""


OTHER_ACCOUNT = "(SELECT account_id FROM admin.accounts a WHERE a.account_id <> copy.account_id)"
BREAKAGES = {
    "a message is lost": ("present", f"DELETE FROM ingest.messages WHERE id = {MESSAGE}"),
    "a message is altered": (
        "present",
        f"UPDATE ingest.messages SET content = 'Hello' WHERE id = {MESSAGE}",
    ),
    "a message is not processed": (
        "processed",
        f"UPDATE ingest.messages SET extracted_at = NULL WHERE id = {MESSAGE}",
    ),
    "a fact is lost": (
        "processed",
        f"DELETE FROM governance.provenance WHERE knowledge_id = {STATEMENT}",
    ),
    "a fact is invented": (
        "processed",
        f"UPDATE governance.knowledge SET statement = 'Orla owns a yacht.' WHERE id = {STATEMENT}",
    ),
    "a message is doubled": (
        "single",
        copy("ingest.messages", "true", "id = gen_random_uuid(), request_id = NULL"),
    ),
    "a statement is doubled": (
        "single",
        copy("governance.knowledge", "true", "id = gen_random_uuid(), identity = 'other'"),
    ),
    "a provenance is doubled": (
        "single",
        "ALTER TABLE governance.provenance DROP CONSTRAINT provenance_pkey;"
        + copy("governance.provenance", "true", "created_at = now()"),
    ),
    "a change is undone": ("current", "UPDATE governance.knowledge SET state = 'active'"),
    "a run is stuck": ("unstuck", f"UPDATE ledger.runs SET state = 'running' WHERE id = {MESSAGE}"),
    "an entry is edited": ("chained", "UPDATE ledger.audit_batches SET bodies = 'x' || bodies"),
    "a chain's tail is cut": (
        "chained",
        """DELETE FROM ledger.audit_rows
           WHERE (account_id, seq) IN (SELECT account_id, seq FROM ledger.audit_heads);
           DELETE FROM ledger.audit_batches
           WHERE (account_id, seq + offsets[cardinality(offsets)])
              IN (SELECT account_id, seq FROM ledger.audit_heads)""",
    ),
    "words leak": (
        "apart",
        copy(
            "projection.keyword_segments",
            "postings::text LIKE '%\"zq%'",
            f"account_id = {OTHER_ACCOUNT}, items = ''",
        ),
    ),
    "a vector leaks": (
        "apart",
        copy("projection.vectors", "true", f"account_id = {OTHER_ACCOUNT}"),
    ),
    "an index misses an item": (
        "rebuildable",
        f"DELETE FROM projection.vectors WHERE item_id = {MESSAGE}",
    ),
    "an index counts twice": ("rebuildable", "UPDATE projection.totals SET items = items + 1"),
}


def broken(found):
    return {guarantee for guarantee, each in found.items() if each}


async def fill(site):
    workload = Workload([await site.account([SHARED]) for _ in range(2)], [site.url])
    changes = (workload.change(n * CHANGE_EVERY) for n in range(len(STORIES)))
    await asyncio.gather(workload.say(*range(10)), workload.say(10), workload.upload(11), *changes)
    await site.settle()
    for probe in workload.recent:
        await workload.read(probe)
    for how in ("search", "context", "knowledge"):
        for probe in (
            replace(workload.recent[0], peer=workload.recent[1].peer),
            *workload.removals,
        ):
            await workload.read(probe, how)
    return workload


@pytest.fixture(scope="module")
async def filled(servers, tmp_path_factory):
    """One real run, and what the checker found in it. Each test copies its database."""
    template = f"filled_{secrets.token_hex(4)}"
    async with FaultyModel() as model, AsyncExitStack() as stack:
        site = await deployment_on(servers, model, stack, tmp_path_factory.mktemp("filled"))
        services = await site.start()
        workload = await fill(site)
        found = await violations(site.pool, workload, site.settle)
        for blob in site.settings["blob_dir"].glob("*/*/*/*"):
            blob.unlink()
        found_without_blobs = await violations(site.pool, workload, site.settle)
        await services.aclose()
        name = await site.value("SELECT current_database()")
        await servers.execute(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'",
            f"CREATE DATABASE {template} TEMPLATE {name} STRATEGY file_copy",
        )
    yield SimpleNamespace(
        template=template, workload=workload, found=found, without_blobs=found_without_blobs
    )
    await servers.execute(f"DROP DATABASE {template}")


@pytest.fixture
def history(filled):
    return deepcopy(filled.workload.history)


@pytest.fixture
async def check(servers, filled, history):
    """A function that runs SQL on a copy of the database, and returns the guarantees that broke.

    No service runs on the copy, so its rebuild puts back the rows that the real one had made.
    """
    name = f"copy_{secrets.token_hex(4)}"
    await servers.execute(f"CREATE DATABASE {name} TEMPLATE {filled.template} STRATEGY file_copy")
    db = await asyncpg.connect(servers.url(name))
    rebuilt = {}
    for (table,) in await db.fetch(checker.ACCOUNT_TABLES, "projection"):
        rebuilt[table] = BytesIO()
        await db.copy_from_table(
            table.split(".")[1], schema_name="projection", output=rebuilt[table]
        )

    async def rebuild():
        for table, rows in rebuilt.items():
            rows.seek(0)
            await db.copy_to_table(table.split(".")[1], schema_name="projection", source=rows)

    async def download(*_):
        return history.documents[0].text.encode()

    async def check(statements="SELECT"):
        await db.execute(statements)
        return broken(await checker.check(db, history, download, rebuild))

    yield check
    await db.close()
    await servers.execute(f"DROP DATABASE {name}")


async def test_a_sound_deployment_passes_and_so_does_its_copy(filled, check):
    assert filled.found == {guarantee: [] for guarantee in filled.found}
    assert await check() == set()


def test_a_lost_blob_is_found(filled):
    assert broken(filled.without_blobs) == {"present"}


@pytest.mark.parametrize("breakage", BREAKAGES)
async def test_a_broken_guarantee_is_found(check, breakage):
    guarantee, statements = BREAKAGES[breakage]

    assert guarantee in await check(statements)


async def test_reads_that_leak_or_bring_something_back_are_found(history, check):
    read, name = history.reads[-1], min(history.removed.keys() - history.erased)
    other_account = next(id_ for id_, tag in history.tags.items() if not name.startswith(tag))
    history.reads.append(replace(read, account_id=other_account, reader="bram", text=name))

    assert await check() == {"apart", "private", "gone"}


async def test_an_erased_word_in_any_table_is_found(history, check):
    name = min(history.erased)
    account_id = next(id_ for id_, tag in history.tags.items() if name.startswith(tag))
    renamed = f"UPDATE ingest.peers SET name = '{name}' WHERE account_id = '{account_id}'"

    assert await check(renamed) == {"gone"}


def test_real_answers_would_be_leaks_if_a_stranger_had_got_them(filled, history):
    history.reads = [replace(read, reader="stranger") for read in history.reads]

    leaks = " ".join(checker.leaks_between_people(history))

    assert all(f" {probe.name.lower()}," in leaks for probe in filled.workload.recent)


@pytest.mark.parametrize(
    ("reader", "text", "is_leak"),
    [
        ("orla", "I keep a goat called Zqada.", False),
        ("bram", "Orla keeps a goat called Zqada.", True),
        ("bram", "Orla keeps a goat called Zqadada.", False),
        ("bram", "I keep a goat called Zqadada.", True),
    ],
)
def test_only_the_statement_from_a_shared_scope_is_for_everybody(reader, text, is_leak):
    audiences = {"Zqada": {"orla"}, "Zqadada": {"orla"}}
    reads = [checker.Read(None, reader, 0, text)]
    history = checker.ClientHistory({}, reads=reads, audiences=audiences, shared={"Zqadada"})

    assert bool(checker.leaks_between_people(history)) == is_leak


@pytest.mark.parametrize(("began", "came_back"), [(4, False), (6, True)])
def test_only_a_read_that_began_after_the_removal_counts(began, came_back):
    reads = [checker.Read(None, "orla", began, "Feed Zqadakin at six.")]
    history = checker.ClientHistory({}, reads=reads, removed={"Zqadakin": 5})

    assert bool(checker.resurrections(history, [])) == came_back


def test_the_checker_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text())))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {n.name for node in nodes if isinstance(node, ast.Import) for n in node.names}

    assert imported <= sys.stdlib_module_names
