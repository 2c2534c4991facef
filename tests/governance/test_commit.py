"""The extraction commit, and how saying a thing again merges with it."""

from functools import partial
from uuid import UUID

import pytest

from memhouse_store import scopes
from tests.support.client import statements, turn
from tests.support.waiting import eventually

BEES = "I keep bees."
OFFICE = "The office closes at six."

ADD_RULE = """
    INSERT INTO governance.rules (account_id, id, version, scope_id, target, sensitivity, gate_a,
                                  minimum_evidence, gate_b, minimum_corroboration, actor)
    VALUES ($1, gen_random_uuid(), 1, $2, 'scope', 'internal', $3, 'indirect', 'auto_place', $4, '')
"""


@pytest.fixture(autouse=True)
def script(model):
    model.claims(BEES, "Orla keeps bees.")
    model.claims(OFFICE, OFFICE, subject=None, target="scope")


async def add_rule(site, account, path, gate_a="auto_keep", corroboration=1):
    scope_id = scopes.id_of(UUID(account.id), path)
    await site.pool.execute(ADD_RULE, account.id, scope_id, gate_a, corroboration)


async def test_a_fact_commits_with_its_provenance_decisions_and_history(site, account, model):
    model.claims("Well, I row.", "Orla rows.", span="I row")

    status = await account.extract("Well, I row.")

    [fact] = status["knowledge"]
    assert fact | {"id": "", "created_at": "", "revalidate_after": "", "last_said_at": ""} == {
        "tags": [],
        "note_by": None,
        "author_key": None,
        "metadata": {},
        "id": "",
        "statement": "Orla rows.",
        "shared": True,
        "subject_key": "orla",
        "scope_path": "/team",
        "state": "active",
        "kind": "fact",
        "evidence": "direct",
        "confidence": 1,
        "sensitivity": "internal",
        "target": "peer",
        "relevant_from": None,
        "relevant_until": None,
        "corroboration": 1,
        "source_document_ids": [],
        "source_message_ids": [status["message_id"]],
        "created_at": "",
        "revalidate_after": "",
        "expires_at": None,
        "revision": 2,
        "awaits": [],
        "approved_target": None,
        "last_said_at": "",
        "derivation": None,
        "support": fact["support"],  # test_support.py checks it
        "outdated_at": None,
    }
    assert await site.rows("""
        SELECT span_start, span_end, provider, model, model_version, prompt_version,
               pipeline_version FROM governance.provenance
    """) == [(6, 11, "openai", "scripted", "scripted-2026", "extract-17", "ingest-2")]
    assert await site.rows("""
        SELECT gate, verdict, to_state, rule_id IS NOT NULL FROM governance.decisions d
        JOIN governance.lifecycle_events ON decision_id = d.id ORDER BY gate
    """) == [("a", "keep", "proposed", True), ("b", "place", "active", True)]
    actor = f"run:{status['message_id']}"
    assert await site.rows(
        "SELECT action FROM ledger.audit_entries WHERE actor = $1 ORDER BY seq", actor
    ) == [("knowledge.proposed",), *[("knowledge.decided",)] * 2, ("message.extracted",)]


@pytest.mark.parametrize(
    ("table", "event"),
    [
        ("ingest.messages", "UPDATE"),
        ("governance.knowledge", "INSERT"),
        ("governance.provenance", "INSERT"),
        ("governance.admissions", "INSERT"),
        ("ledger.audit_rows", "INSERT"),
    ],
)
async def test_a_failed_commit_leaves_only_its_usage_and_is_retried(
    site, account, model, table, event
):
    model.hold()
    message_id = await account.say(BEES)
    await site.break_writes(table, event=event)
    model.release()

    assert (await account.set_back(message_id))["status"] == "pending"
    assert await site.count("governance.knowledge") == 0
    assert await site.count("ingest.messages WHERE extracted_at IS NOT NULL") == 0
    assert await site.model_calls("ingest_extractor") >= 1

    await site.mend_writes()
    await site.settle("ingest")
    assert statements(await account.knowledge()) == ["Orla keeps bees."]


async def test_concurrent_duplicates_make_one_statement_with_every_source(account, site):
    ids = await account.batch([turn(BEES, session_id=f"s{n}") for n in range(30)])
    await site.settle("ingest")

    [fact] = await account.knowledge()
    assert (fact["source_message_ids"], fact["corroboration"]) == (ids, 1)
    assert await site.count("governance.decisions") == 2
    assert await site.count("governance.decision_rows") == 0  # both are in one admission


async def test_an_overlapping_window_adds_nothing(site, account, model):
    await account.extract(BEES)
    model.claims("Anyway.", "Orla keeps bees.", span="I keep bees", source_ids=["m1"])

    assert (await account.extract("Anyway."))["status"] == "completed"
    assert await site.count("governance.provenance") == 1


async def test_a_second_speaker_corroborates_and_gate_b_runs_again(site, account):
    await add_rule(site, account, "/team", corroboration=2)

    for _ in range(2):
        assert (await account.extract(OFFICE))["knowledge"] == []
    [fact] = (await account.extract(OFFICE, "bram"))["knowledge"]

    assert (fact["state"], fact["corroboration"], fact["subject_key"]) == ("active", 2, None)


async def test_the_nearest_scopes_rule_holds(site, account):
    await add_rule(site, account, "/team", "auto_reject")
    await add_rule(site, account, "/team/open")

    kept = {
        path: bool((await account.extract(OFFICE, scope_path=path))["knowledge"])
        for path in ("/team", "/team/other", "/team/open/inner", "/board")
    }

    assert [path for path in kept if kept[path]] == ["/team/open/inner", "/board"]


async def test_saying_it_again_does_not_undo_a_rejection(site, account):
    await add_rule(site, account, "/team", "auto_reject")
    await account.extract(OFFICE)
    await site.pool.execute("DELETE FROM governance.rules WHERE scope_id IS NOT NULL")

    await account.extract(OFFICE, "bram")

    assert await site.rows("SELECT state FROM governance.knowledge") == [("rejected",)]


async def test_hearsay_waits_until_its_subject_says_it(account, model):
    model.claims("Orla keeps bees.", "Orla keeps bees.", subject="orla")
    await account.say("Hello")

    [heard] = (await account.extract("Orla keeps bees.", "bram"))["knowledge"]
    [said] = (await account.extract(BEES))["knowledge"]

    assert (heard["state"], heard["evidence"], heard["confidence"]) == (
        "provisional",
        "indirect",
        0.75,
    )
    assert (said["id"], said["state"], said["corroboration"]) == (heard["id"], "active", 2)


async def test_held_hearsay_does_not_keep_a_subject_from_their_own_words(account, model):
    wide = {"subject": "orla", "sensitivity": "personal", "target": "scope"}
    model.claims("Orla keeps bees.", "Orla keeps bees.", **wide)
    await account.say("Hello")
    await account.extract("Orla keeps bees.", "bram")

    [fact] = (await account.extract(BEES))["knowledge"]

    assert (fact["state"], fact["target"], fact["sensitivity"]) == ("active", "peer", "personal")


async def test_under_the_strict_preset_everything_waits(site, account):
    strict = await site.account(preset="strict")

    await strict.extract(BEES)
    await strict.extract(OFFICE)

    states = await site.rows("SELECT state FROM governance.knowledge ORDER BY id")
    assert states == [("provisional",), ("held",)]
    assert statements(await strict.admin.knowledge(None, state="provisional")) == [
        "Orla keeps bees."
    ]


async def test_runs_that_commit_together_succeed_or_fail_alone(site, account, model):
    things = ["bees", "goats", "hens", "ducks", "geese", "pigs", "cows", "newts", "ants", "yaks"]
    for thing in things[1:]:
        model.claims(f"I keep {thing}.", f"Orla keeps {thing}.")
    await site.break_writes("governance.knowledge", when="NEW.statement LIKE '%hens%'")
    model.hold()
    ids = await account.batch([turn(f"I keep {thing}.") for thing in things])
    await eventually(lambda: len(model.chats) == len(things))

    model.release()

    assert (await account.set_back(ids.pop(2)))["status"] != "completed"
    for message_id in ids:
        status = await account.status(message_id, wait=60)
        assert (status["attempt_count"], len(status["knowledge"])) == (1, 1)
    assert await site.count("ledger.audit_entries WHERE action = 'message.extracted'") == 9
    assert await site.value("SELECT count(DISTINCT xmin::text) FROM governance.provenance") < 9


async def test_a_scope_that_is_held_alone_stalls_no_other(site, account):
    held = f"hashtextextended('{scopes.id_of(UUID(account.id), '/team')}', 0)"
    async with site.pool.acquire() as holder, holder.transaction():
        await holder.execute(f"SELECT pg_advisory_xact_lock({held})")
        for waiting in (1, 2, 3):
            last = await account.say(BEES, session_id=str(waiting))
            blocked = f"SELECT count(*) = {waiting} FROM pg_locks WHERE NOT granted"
            await eventually(partial(site.value, f"{blocked} AND locktype = 'advisory'"))

        assert (await account.extract(BEES, scope_path="/other"))["status"] == "completed"

    assert (await account.status(last, wait=60))["attempt_count"] == 1
