"""An Account moves to a deployment with other storage and another embedder."""

import json
from unittest.mock import ANY
from uuid import UUID

from memhouse_portability.records import RECORD_KINDS
from memhouse_store.audit import ChangeFeed
from tests.support.archives import exported, imported, records, send, unpacked
from tests.support.client import refusal, statements
from tests.support.files import pdf
from tests.support.model import error
from tests.support.s3 import ACCESS_KEY, SECRET_KEY
from tests.support.team import Team, first_person
from tests.support.waiting import eventually

ERASED = "My locker code is xylophone."
HANDBOOK = pdf(["Welcome."], ["Leave is 25 days."])


async def build_history(site, model):
    team = await Team.of(site, model, await site.account())
    await team.states('I keep "bees",\n\\ \x01 蜜蜂.', "Orla keeps bees.", span='I keep "bees"')
    await team.states("I have asthma.", "Orla has asthma.", sensitivity="personal")
    await team.orla_does("redact", await team.states("I row.", "Orla rows."))
    await team.states("Orla sings.", "Orla sings.", "bram", subject="orla")
    await team.decide((await team.queue())[0]["knowledge"]["id"], "approve", note="I heard her.")
    await team.states("Orla skis.", "Orla skis.", "bram", subject="orla")
    model.claims("Leave is 25 days.", "Leave is 25 days.")
    await team.agent.add(pdf(["Leave is short."]), "handbook.pdf")
    document = await team.agent.add(HANDBOOK, "handbook.pdf")
    await team.rule("scope", "public", revalidate_days=400)
    await team.ada.erase(message_id=await team.agent.say(ERASED, request_id="erased"))
    await site.settle()
    return team, document["document_id"]


async def read_everything(agent, ada):
    known = {peer: await agent.knowledge(peer) for peer in ("orla", "bram", "cleo")}
    return {
        "known": known,
        "why": [await agent.explain(k["id"], peer) for peer in known for k in known[peer]],
        "documents": await agent.documents(),
        **{path: await ada.call("GET", path) for path in ("reviews", "rules", "erasures")},
    }


async def test_it_gives_the_same_knowledge_and_explanations_there(
    site, model, bucket, next_deployment
):
    replica = await site.start()
    team, document_id = await build_history(site, model)
    before = await read_everything(team.agent, team.ada)
    archive = await exported(team.agent)
    (chain,) = (await team.ada.call("POST", "audit/verify"))["chains"]
    there = await next_deployment(replica)
    model.width, model.chats = 96, []
    s3 = {"blob_s3_access_key": ACCESS_KEY, "blob_s3_secret_key": SECRET_KEY}
    await there.start(blob_dir=None, blob_s3_url=bucket.url("blobs"), **s3)

    moved = await imported(there, archive)
    assert (await moved.admin.call("GET", "operations/indexes"))["rebuilding"]
    await there.settle()

    assert await read_everything(moved, await first_person(there, moved)) == before
    assert "Leave is 25 days." in statements(before["known"]["bram"])
    assert model.chats == []
    (own,) = (await moved.admin.call("POST", "audit/verify", heads=[chain["head"]]))["chains"]
    assert (own["broken_entry"], own["entry_count"] > chain["entry_count"]) == (None, True)
    assert "Orla has asthma." in await moved.found("asthma")
    assert "Orla has asthma." not in await moved.found("asthma", "bram")
    assert await moved.found("row") == []
    assert [c["page"] for c in await moved.search("leave", types=["chunk"])] == [2]
    assert await there.rows("SELECT DISTINCT vector_dims(embedding) FROM projection.vectors") == [
        (96,)
    ]
    assert await moved.request("GET", f"documents/{document_id}/content") == HANDBOOK
    assert len(bucket.keys()) == 2
    assert "was erased" in (await moved.ingest(ERASED, request_id="erased"))["warnings"][0]
    assert (
        await refusal(type(moved)(there.http, there.url, team.agent.key).knowledge())
    ).status == 401


async def test_the_import_restores_each_audit_entrys_change_feed(site, model, next_deployment):
    replica = await site.start()
    team, _ = await build_history(site, model)
    feeds = "SELECT scope_id, resource_id, feed, at FROM ledger.audit_rows WHERE feed IS NOT NULL"
    before = {*await site.rows(feeds)}
    archive = await exported(team.agent)
    there = await next_deployment(replica)
    await there.start()

    await imported(there, archive)

    latest = max(at for *_, at in before)
    assert {*await there.rows(f"{feeds} AND at <= $1", latest)} == before
    assert {feed for _, _, feed, _ in before} == {*ChangeFeed}


async def test_an_archive_holds_nothing_derived_secret_or_erased(site, model):
    await site.start()
    team, _ = await build_history(site, model)
    wide = await team.agent.add("Only the parser reads gazebo.".encode("utf-16"), "wide.txt")
    await team.agent.call("DELETE", f"documents/{wide['document_id']}")

    files = unpacked(await exported(team.agent))

    assert {name for name in files if not name.startswith("blobs/")} == {
        "manifest.json",
        *(kind.path for kind in RECORD_KINDS),
    }
    secrets = await site.rows("""SELECT encode(secret_hash, 'hex') FROM admin.credentials
                                 UNION SELECT password_hash FROM admin.people""")
    everything = b"".join(files.values())
    for absent in ("xylophone", "gazebo", team.agent.key, *(secret for (secret,) in secrets)):
        assert absent.encode() not in everything
    assert records(files, "audit_entries")[-1]["action"] == "account.exported"


async def test_what_was_unfinished_is_finished_there(site, model, next_deployment):
    replica = await site.start(lanes=("ingest",))
    account = await site.account()
    await account.extract("I am done.")
    gone = await account.extract("Oops")
    erasure = await account.admin.call("POST", "erasures", message_id=gone["message_id"])
    model.on_chat = lambda body: error(503)
    message_id, document = await account.say("I keep bees."), await account.upload("Leave is long.")
    archive = await exported(account)
    there = await next_deployment(replica)
    model.on_chat, model.chats = lambda body: None, []
    model.claims("I keep bees.", "Orla keeps bees.")
    await there.start()

    moved = await imported(there, archive)
    await there.settle()

    assert statements((await moved.status(message_id))["knowledge"]) == ["Orla keeps bees."]
    assert (await moved.document(document))["status"] == "completed"
    assert await moved.found("leave") == ["Leave is long."]
    assert len(model.chats) == 2
    receipt = await moved.admin.call("GET", f"erasures/{erasure['erasure_id']}")
    assert receipt["status"] == "completed"


async def import_and_export(site, archive):
    """For each kind, the records that were sent and those that a new export gives."""
    await site.start(lanes=())
    files = unpacked(archive)
    again = unpacked(await exported(await imported(site, archive, name="renamed")))
    assert {n: c for n, c in files.items() if n.startswith("blobs/")}.items() <= again.items()
    assert [c["paused"] for c in records(files, "connectors")] == [False]
    changed = {"accounts": {"name": "renamed"}, "connectors": {"paused": True}}
    names = {kind.name for kind in RECORD_KINDS if kind.path in files} - {"audit_heads"}
    sent = {name: [row | changed.get(name, {}) for row in records(files, name)] for name in names}
    assert all(sent.values())
    back = {name: records(again, name) for name in names}
    del back["audit_entries"][len(sent["audit_entries"]) :]
    return sent, back


async def test_the_archive_of_version_1_imports_whole_and_becomes_private(site, version_1):
    sent, back = await import_and_export(site, version_1)

    (orla,) = (peer["id"] for peer in sent["peers"] if peer["key"] == "orla")
    mask = {"knowledge_id": str(UUID(int=0)), "in_heading": False, "lifted": False}
    changed = {
        "scopes": {"shared": None},
        "sessions": {"owner_key": "orla", "is_group": False},
        "messages": {"shared": False, "with_peer_id": None, "purpose": None},
        "documents": {"owner_id": None, "container_id": None},
        "versions": {"restored_from": None, "members": None},
        "knowledge": {"owner_id": orla, "mask_reason": None, "identity": ANY, "follow_up": ANY},
        "watermarks": {"changed_at": "1970-01-01T00:00:00+00:00", "is_partial": True},
        "masks": mask | {"reason": "redacted"},
    }
    expected = {name: [row | changed.get(name, {}) for row in sent[name]] for name in sent}
    (bees,) = (each["id"] for each in sent["knowledge"] if each["state"] == "contested")
    (source,) = (each for each in sent["provenance"] if each["knowledge_id"] == bees)
    place = {
        name: source[name] for name in ("account_id", "observation_id", "span_start", "span_end")
    }
    disputed = place | mask | {"knowledge_id": bees, "reason": "disputed", "indexed": False}
    expected["masks"].insert(0, disputed)
    unset = dict.fromkeys(["update_cue", "note_by", "forgotten_at", "split_from"])
    expected["knowledge"] = [
        row | unset | {"support": "unchecked"} for row in expected["knowledge"]
    ]
    for name in ("messages", "versions", "connectors"):
        expected[name] = [row | {"tags": None, "metadata": None} for row in expected[name]]
    for name, added in {
        "connectors": ["options"],
        "erasures": ["reference"],
        "connector_files": ["version_id", "memo"],
    }.items():
        expected[name] = [row | dict.fromkeys(added) for row in expected[name]]
    assert back == expected


async def test_what_version_1_stored_is_its_speakers_and_saying_it_again_supports_it(
    site, model, version_1
):
    await site.start()
    moved = await imported(site, version_1)
    await site.settle()
    model.claims("I sing.", "Orla sings.")

    await moved.extract("I sing.", session_id="s1")

    known = {k["statement"]: len(k["source_message_ids"]) for k in await moved.knowledge()}
    assert known == {
        "Orla sings.": 2,
        "Orla has a pet named Rex.": 1,
        "Orla has a pet named Tom.": 1,
    }
    assert (await moved.knowledge("bram"), await moved.found("sings", "bram")) == ([], [])
    assert await moved.found("row") == []


async def test_the_archive_of_version_2_imports_whole(site, version_2):
    sent, back = await import_and_export(site, version_2)

    assert back == sent


async def test_who_may_read_what_moves_with_an_archive(site, version_2):
    await site.start()
    moved = await imported(site, version_2)
    await site.settle()

    async def found(query, peer):
        return sorted(text for text in await moved.found(query, peer) if query in text)

    assert await found("kayak", "dara") == ["Dara owns a kayak.", "I own a kayak."]
    assert await found("lease", "dara") == ["The lease ends in March."] * 2
    assert await found("kayak", "orla") == await found("lease", "orla") == []
    assert await found("sings", "dara") == ["Orla sings."]


async def test_every_kind_of_erasure_leaves_an_archive_that_verifies(site, account):
    await account.say("A note", "bram")
    await account.say("A note", session_id="gone")
    await account.add("First", "kept.txt")
    await account.add("Second", "kept.txt", peer_key="bram", shared="true")
    document = await account.add("Third", "gone.txt")
    await account.admin.erase(peer_key="bram")
    await account.admin.erase(session_id="gone", scope_path="/team")
    await account.admin.erase(document_id=document["document_id"])

    report = json.loads(await send(site, await exported(account), validate_only="true"))["data"]

    assert [report["contents"]["counts"][name] for name in ("messages", "versions")] == [0, 1]


async def test_an_account_that_waits_for_its_embedder_gives_the_lane_up(site, model, version_1):
    await site.start()
    model.on_embed = lambda body: error(503)

    moved = await imported(site, version_1)

    await eventually(
        lambda: site.count("ledger.runs WHERE kind = 'restore' AND state = 'completed'")
    )
    assert (await moved.admin.call("GET", "operations/indexes"))["rebuilding"]


async def test_an_import_reports_its_progress_a_line_at_a_time(site, version_1):
    await site.start(lanes=())
    accept = {"Accept": "application/x-ndjson"}

    first, *_, last = map(json.loads, (await send(site, version_1, accept)).splitlines())
    refused = json.loads((await send(site, version_1, accept)).splitlines()[-1])

    assert first["data"]["progress"]["stage"] == "verifying"
    assert (last["data"]["progress"], last["data"]["api_key"][:3]) == (None, "mh_")
    assert refused["code"] == "conflict"


async def test_every_durable_column_is_in_the_format(site):
    durable = await site.rows("""
        SELECT c.oid::regclass::text, attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE obj_description(c.oid) = 'durable' AND attnum > 0 AND attgenerated = ''
          AND NOT attisdropped AND c.oid <> 'document.blobs'::regclass
          AND c.oid <> 'ledger.audit_batches'::regclass  -- exported through `audit_entries`
          AND c.oid <> 'governance.admissions'::regclass  -- and this through `decisions`
    """)

    archived = {
        (kind.imported_into or kind.table, kind.column(name))
        for kind in RECORD_KINDS
        for name in kind.fields
    }
    left_out = {*durable} - archived
    assert left_out == {
        ("admin.accounts", "ready"),
        # These three are exported through `lifecycle_events`.
        *(("governance.decision_rows", n) for n in ("event_id", "state_before", "state_after")),
        ("ingest.versions", "blob_id"),
        ("ledger.audit_rows", "feed"),
    }
