"""A statement goes only with its last support, and old chunks leave search."""

import asyncio

import pytest

from tests.support.client import statements
from tests.support.waiting import eventually

ROUNDUP, OFFICE, DEPOT = (
    "The roundup ships Thursday.",
    "The office is in Cork.",
    "The depot stocks rope.",
)


@pytest.fixture(autouse=True)
def script(model):
    for fact in (ROUNDUP, OFFICE, DEPOT):
        model.claims(fact, fact, subject=None, target="scope")


async def delete(account, uploaded):
    return await account.call("DELETE", f"documents/{uploaded['document_id']}")


async def test_a_new_version_retracts_only_what_it_no_longer_says(site, account):
    first = await account.add(f"{ROUNDUP} {OFFICE}")

    second = await account.add(f"{OFFICE} {DEPOT}")

    assert statements(await account.knowledge()) == [DEPOT, OFFICE]
    assert statements(await account.admin.knowledge(None, state="retracted")) == [ROUNDUP]
    (before,), (after,) = (
        [k for k in each["knowledge"] if k["statement"] == OFFICE] for each in (first, second)
    )
    assert after == before | {"last_said_at": after["last_said_at"]}
    assert await account.found("roundup Thursday ships", types=["chunk"]) == []
    assert [version["status"] for version in second["versions"]] == ["completed", "superseded"]
    await site.settle()
    assert await site.count("projection.postings WHERE term = 'roundup'") == 0
    assert await site.count("projection.versions WHERE version_id = $1", first["version_id"]) == 0


async def test_a_message_or_another_document_keeps_a_statement_alive(account):
    one = await account.add(f"{ROUNDUP} {OFFICE} {DEPOT}", "one.txt")
    two = await account.add(OFFICE, "two.txt")
    await account.extract(ROUNDUP)
    assert {k["statement"]: k["corroboration"] for k in await account.knowledge()} == {
        ROUNDUP: 2,
        OFFICE: 2,
        DEPOT: 1,
    }

    assert (await delete(account, one))["retracted_count"] == 1

    assert {
        k["statement"]: (k["corroboration"], k["source_document_ids"])
        for k in await account.knowledge()
    } == {
        ROUNDUP: (1, []),
        OFFICE: (1, [two["document_id"]]),
    }
    assert await account.found("depot rope stocks", types=["chunk"]) == []
    assert (await account.document(one))["status"] == "deleted"
    assert [each["key"] for each in await account.documents()] == ["two.txt"]
    assert (await delete(account, one))["retracted_count"] == 0


async def test_a_retracted_statement_passes_the_gates_again_when_it_returns(site, account):
    [before] = (first := await account.add(ROUNDUP))["knowledge"]
    await delete(account, first)

    [after] = (await account.add(ROUNDUP))["knowledge"]
    assert after == before | {name: after[name] for name in ("revision", "last_said_at")}
    history = await site.rows("SELECT to_state FROM governance.lifecycle_events ORDER BY id")
    assert [state for (state,) in history][1:] == [
        "active",
        "retracted",
        "proposed",
        "proposed",
        "active",
    ]


async def test_deleting_and_adding_again_does_not_undo_a_rejection(site, account):
    first = await account.add(ROUNDUP)
    await site.pool.execute("UPDATE governance.knowledge SET state = 'rejected'")

    await delete(account, first)
    await account.add(ROUNDUP)

    assert await site.rows("SELECT state FROM governance.knowledge") == [("rejected",)]


@pytest.fixture
async def slow(account, model):
    """An upload whose model call lasts until the event is set."""
    go_on = asyncio.Event()

    async def hold_roundup(body):
        if "roundup" in str(body):
            await go_on.wait()

    model.on_chat = hold_roundup
    uploaded = await account.upload(ROUNDUP)
    await eventually(lambda: model.chats)
    yield uploaded, go_on
    go_on.set()


async def test_versions_that_finish_out_of_order_leave_the_newest_current(site, account, slow):
    newest = await account.add(OFFICE)

    slow[1].set()
    await site.settle()

    assert (await account.document(newest))["current_version_id"] == newest["version_id"]
    assert await account.found("roundup office") == [OFFICE, OFFICE]
    assert await site.count("governance.knowledge") == 1


async def test_a_version_that_is_deleted_while_it_is_processed_never_shows(site, account, slow):
    await delete(account, slow[0])

    slow[1].set()
    await site.settle()

    assert await account.found("roundup") == []
    for table in ("governance.knowledge", "governance.staged_sections", "projection.postings"):
        assert await site.count(table) == 0


async def test_a_failed_version_is_no_longer_a_failure_once_it_is_replaced(site, account):
    await account.add(b"%PDF-1.4 broken", "a.pdf", key="a")

    await account.add(OFFICE, key="a")
    await site.settle()

    assert (await account.admin.call("GET", "operations/failed-runs"))["runs"] == []


async def test_documents_and_messages_that_share_statements_do_not_deadlock(site, account):
    texts = [f"{ROUNDUP} {OFFICE}", f"{OFFICE} {DEPOT}", f"{DEPOT} {ROUNDUP}"]
    for turn in range(3):
        await asyncio.gather(
            *(account.upload(texts[(n + turn) % 3], f"{n}.txt") for n in range(5)),
            *(account.say(text, session_id=text) for text in texts),
        )
    await site.settle("ingest")

    assert await site.count("ledger.runs WHERE lane = 'ingest' AND attempt - snoozes > 1") == 0
    assert sum(k["corroboration"] for k in await account.knowledge()) == 5 * 2 + 3
