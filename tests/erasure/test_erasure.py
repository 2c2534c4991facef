"""What an erasure takes, what it leaves, and who may ask for it."""

import asyncio
import json
from uuid import UUID

import pytest

from memhouse_governance.erasure.dependent_statements import repeats_erased_words
from memhouse_jobs import queue
from tests.support.client import refusal, statements, turn
from tests.support.team import signed_in
from tests.support.waiting import eventually

RELEASES = "Releases ship on Tuesdays."


@pytest.fixture(autouse=True)
def script(model):
    model.claims(RELEASES, RELEASES, subject=None, target="scope")


def counted(answer):
    return {name: count for name, count in answer["counts"].items() if count}


def blobs(site):
    return [path for path in site.settings["blob_dir"].rglob("*") if path.is_file()]


async def test_a_preview_changes_nothing_and_counts_what_the_receipt_lists(team):
    bees = await team.bees()
    [message_id] = (await team.agent.knowledge())[0]["source_message_ids"]

    preview = await team.ada.call("POST", "erasures", message_id=message_id, preview=True)
    assert (preview["erasure_id"], await team.state(bees)) == (None, "active")
    receipt = await team.ada.erase(message_id=message_id)

    assert counted(preview) == counted(receipt) == {"sessions": 1, "messages": 1, "knowledge": 1}
    assert {message_id, bees} < {item["id"] for item in receipt["erased"]}
    assert (await refusal(team.ada.erase(message_id=message_id))).status == 404


async def test_it_takes_turns_with_a_requeue_of_the_same_runs(site, idle_account):
    ids = sorted([await idle_account.say(text) for text in ("One", "Two")])
    await site.rows("DELETE FROM ledger.outbox WHERE run_id::text = ANY ($1)", ids)
    for each in reversed(ids):  # so that a scan of the table meets the later one first
        await site.rows("UPDATE ledger.runs SET state = 'terminal' WHERE id = $1", each)
    blocked = "pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"

    store = site.store("admin")
    async with asyncio.TaskGroup() as tasks, store.unit_of_work(UUID(idle_account.id)) as uow:
        await queue.requeue(uow, [UUID(ids[0])])
        tasks.create_task(idle_account.admin.call("POST", "erasures", peer_key="orla"))
        await eventually(lambda: site.count(blocked))
        await queue.requeue(uow, [UUID(ids[1])])
        await uow.commit()

    assert await site.rows("SELECT FROM ledger.outbox WHERE run_id::text = ANY ($1)", ids) == []


async def test_it_leaves_reads_at_once_and_completes_when_its_lane_is_worked(site):
    await site.start(lanes=["ingest", "projection"])
    account = await site.account()
    message_id = (await account.extract(RELEASES))["message_id"]
    document = await account.upload(RELEASES)
    await site.settle()

    for named in ({"message_id": message_id}, {"document_id": document["document_id"]}):
        path = f"erasures/{(await account.admin.call('POST', 'erasures', **named))['erasure_id']}"

    assert (await account.search("releases"), await account.knowledge()) == ([], [])
    assert (await refusal(account.status(message_id))).status == 404
    assert (await refusal(account.document(document))).status == 404
    assert (await account.admin.call("GET", path))["status"] == "pending"
    await site.start(["governance"])
    assert (await account.admin.call("GET", path, wait=60))["status"] == "completed"


async def test_a_purge_that_fails_says_so_and_is_finished_later(site, account):
    document = await account.upload(RELEASES)
    await site.settle()
    await site.break_writes("document.chunks", event="DELETE")

    accepted = await account.admin.call("POST", "erasures", document_id=document["document_id"])
    await site.settle()

    path = f"erasures/{accepted['erasure_id']}"
    assert (await account.admin.call("GET", path))["status"] == "repairable"
    await site.mend_writes()
    await account.admin.call("POST", "operations/requeue")
    assert (await account.admin.call("GET", path, wait=60))["status"] == "completed"
    assert blobs(site) == []


async def test_a_shared_blob_and_knowledge_with_other_support_stay(site, account):
    first, second = [await account.upload(RELEASES, name) for name in ("a.txt", "b.txt")]
    await site.settle()

    receipt = await account.admin.erase(document_id=first["document_id"])

    assert counted(receipt) == {"documents": 1, "versions": 1, "knowledge_kept": 1}
    [kept] = await account.knowledge()
    assert (kept["corroboration"], kept["source_document_ids"]) == (1, [second["document_id"]])
    content = await account.request("GET", f"documents/{second['document_id']}/content")
    assert content == RELEASES.encode()
    await account.admin.erase(document_id=second["document_id"])
    assert (blobs(site), await account.knowledge()) == ([], [])


async def test_a_person_takes_all_that_is_about_them_and_the_receipt_lists_mentions(team):
    await team.hearsay()
    await team.agent.extract(RELEASES)
    await team.agent.extract(RELEASES, "bram")
    await team.agent.say("Orlando is far away.", "bram")
    document = await team.agent.upload("Ask ORLA about the hives.")
    await team.site.settle()

    await team.orla.say("Hello", session_id="own")  # so that her token is remembered

    receipt = await team.ada.erase(peer_key="orla")

    assert statements(await team.agent.knowledge("bram")) == [RELEASES]
    mention, in_document = receipt["mentions"]
    assert (mention["speaker_key"], in_document["id"]) == ("bram", document["document_id"])
    assert (await refusal(signed_in(team.ada, "orla"))).status == 401
    for attempt in (team.orla.say("Me again", session_id="own"), team.orla.upload("Me again")):
        assert (await refusal(attempt)).status == 401
    await team.ada.erase(message_id=mention["id"])
    assert "Orla keeps bees." not in await team.agent.found("bees", "bram")


async def test_the_admin_can_read_what_still_names_the_person(team):
    await team.agent.say("Hello", session_id="own")
    await team.agent.with_key(("/", "member"), peer_key="orla")
    text, padding = "Orla failed the audit.", "So much to say. " * 30
    claim = {"subject": None, "target": "scope", "span": text[:-1]}
    await team.states(f"{padding}{text} {padding}", text, "bram", **claim)

    receipt = await team.ada.erase(peer_key="orla")

    counts = receipt["counts"]
    assert (counts["mentions"], counts["knowledge_mentions"], counts["keys"]) == (1, 1, 1)
    assert "Orla" not in str(receipt)
    [erasure] = (await team.ada.call("GET", "erasures"))["erasures"]
    shown = await team.ada.call("GET", f"erasures/{erasure['id']}", include_words="true")
    excerpt, statement = (mention["words"] for mention in shown["receipt"]["mentions"])
    assert (text in excerpt, len(excerpt), statement) == (True, 300, text)


async def test_a_persons_version_of_a_shared_document_stays_erased(team):
    await team.agent.add("Bram's draft", peer_key="bram", shared="true")
    await team.agent.add("Orla's draft", peer_key="orla", shared="true")

    counts = (await team.ada.erase(peer_key="orla"))["counts"]

    assert (counts["versions"], counts["documents"], counts["documents_deleted"]) == (1, 0, 1)
    again = team.agent.upload("Orla's draft", peer_key="orla", shared="true", priority="backfill")
    assert (await refusal(again)).status == 409
    assert not await team.site.count("ingest.peers WHERE key = 'orla'")


async def test_an_export_quotes_no_source_that_the_person_may_not_read(team):
    await team.ada.call(
        "PUT", "scopes/access", scope_path="/hr", private=True, member_keys=["cleo"]
    )
    team.model.claims("Orla is leaving.", "Orla is leaving.", subject="orla")
    await team.agent.add("Orla is leaving.", scope_path="/hr", peer_key="cleo", shared="true")

    exported = await team.ada.request("GET", "peers/orla/export")

    statement = json.loads(exported.splitlines()[1])
    assert (statement["knowledge"]["scope_path"], statement["sources"][0]["words"]) == ("/hr", None)


async def test_a_person_erases_only_what_is_theirs_alone(team):
    own, brams = await team.agent.say("Hello"), await team.agent.say("Orla is here.", "bram")
    await team.orla.say("Note to self", session_id="own")
    document = await team.bram.upload("Mine")

    for named, status in (
        ({"message_id": brams}, 404),
        ({"peer_key": "bram"}, 404),
        ({"document_id": document["document_id"]}, 404),
        ({"session_id": "s1"}, 403),
        ({}, 400),
        ({"message_id": own, "peer_key": "orla"}, 400),
    ):
        assert (await refusal(team.orla.erase(**named))).status == status
    assert (await refusal(team.agent.erase(message_id=own))).status == 403
    assert await team.orla.erase(session_id="own")
    receipt = await team.orla.erase(peer_key="orla")

    assert (receipt["counts"]["mentions"], receipt["mentions"]) == (0, [])
    assert (await team.bram.call("GET", "erasures"))["erasures"] == []


async def test_a_session_name_that_several_scopes_have_needs_its_scope(account):
    for path in ("/a", "/b"):
        await account.say("Hello", scope_path=path)

    assert (await refusal(account.admin.erase(session_id="s1"))).field == "scope_path"
    await account.admin.erase(session_id="s1", scope_path="/a")

    assert [len(await account.found("hello", scope_path=path)) for path in ("/a", "/b")] == [0, 1]


async def test_a_repeated_backfill_does_not_bring_a_message_back(site, account):
    turns = [turn(f"Message {n}", request_id=f"export-{n}") for n in range(2)]
    ids = await account.batch(turns, priority="backfill")
    await account.admin.erase(message_id=ids[0])

    assert await account.batch(turns, priority="backfill") == ids

    assert await site.rows("SELECT content FROM ingest.messages") == [("Message 1",)]


async def test_an_admin_exports_what_is_held_about_one_person(team):
    await team.bees(sensitivity="personal")
    await team.states("I keep goats.", "Bram keeps goats.", "bram")
    await team.agent.say("Orla is late.", "bram")
    await team.orla.add("My notes")

    exported = await team.ada.request("GET", "peers/orla/export")

    records = [json.loads(line) for line in exported.splitlines()]
    kinds = ["person", "message", "version", "statement", "mention", "end"]
    assert [record["record"] for record in records] == kinds
    assert records[3]["sources"][0]["words"] == "I keep bees"
    assert not [word for word in (b"goats", b"late", b"argon2") if word in exported]
    unknown = team.ada.request("GET", "peers/nobody/export")
    assert (await refusal(unknown)).status == 404


@pytest.mark.parametrize(
    ("statement", "support", "context", "left", "goes"),
    [
        ("Orla loves Quillfeather.", [], ["My boat is Quillfeather."], ["I love it."], True),
        ("Orla loves sailing.", [], ["Do you like sailing?"], ["I love it."], True),
        ("Orla keeps bees.", [], ["What about your weekends?"], ["I keep bees."], False),
        ("Orla keeps bees.", ["I keep bees."], [], ["I have bees."], False),
        ("Orla keeps 12 hives.", ["I keep 12 hives."], [], ["I keep those hives."], True),
    ],
)
def test_a_statement_goes_if_it_carries_erased_words(statement, support, context, left, goes):
    assert (
        repeats_erased_words(statement, support=support, context=context, left=[*left, "Orla"])
        is goes
    )
