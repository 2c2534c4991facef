"""A subject's say: consent, contesting and redaction."""

import pytest

from tests.support.client import refusal, statements
from tests.support.model import error
from tests.support.team import EVERYBODY

PERSONAL = {"sensitivity": "personal", "target": "scope"}


@pytest.mark.parametrize("consent_first", [True, False])
async def test_a_personal_statement_needs_both_a_curator_and_its_subject(team, consent_first):
    bees = await team.bees(**PERSONAL)
    steps = [
        lambda: team.orla_does("consent", bees, target="scope"),
        lambda: team.decide(bees, "approve"),
    ]

    await steps[not consent_first]()
    assert await team.readers(bees) == set()
    await steps[consent_first]()

    assert await team.readers(bees) == EVERYBODY


async def test_consent_is_for_one_target_and_can_be_withdrawn(team):
    bees = await team.bees(sensitivity="personal")
    assert (await refusal(team.decide(bees, "promote", target="scope"))).status == 404

    await team.orla_does("consent", bees, target="account")
    await team.decide(bees, "promote", target="scope")

    [waiting] = (await team.orla.call("GET", "me/knowledge", awaits="consent"))["knowledge"]
    assert (waiting["id"], await team.readers(bees)) == (bees, {"orla"})
    await team.orla_does("consent", bees, target="scope")
    assert await team.readers(bees) == EVERYBODY
    await team.orla.call("POST", f"me/knowledge/{bees}/withdraw-consent", target="scope")

    assert await team.readers(bees) == {"orla"}
    assert await team.agent.found("bees", "cleo") == []


async def test_nobody_else_can_consent(team):
    bees = await team.bees(**PERSONAL)
    pinned = await team.agent.with_key(("/", "admin"), peer_key="orla", pinned=True)

    for caller, status in ((team.ada, 403), (team.cleo, 403), (team.bram, 404), (pinned, 403)):
        giving = caller.call("POST", f"me/knowledge/{bees}/consent", target="scope")
        assert (await refusal(giving)).status == status


async def test_automatic_consent_is_recorded_and_yields_to_a_withdrawal(team):
    bees = await team.bees(**PERSONAL)
    await team.decide(bees, "approve")

    await team.ada.call("PUT", "consent-policy", automatic_consent=True)
    await team.site.settle("governance")

    decisions = (await team.cleo.explain(bees))["decisions"]
    assert ("consent", "automatic") in [(d["verdict"], d["reason"]) for d in decisions]
    await team.orla_does("withdraw-consent", bees, target="scope")
    await team.ada.call("PUT", "consent-policy", automatic_consent=True)
    await team.site.settle("governance")
    assert await team.readers(bees) == {"orla"}


async def test_consent_to_one_level_does_not_restore_anothers(team):
    await team.ada.call("PUT", "consent-policy", automatic_consent=True)
    bees = await team.bees(sensitivity="personal", target="account")
    await team.decide(bees, "approve")
    for target in ("account", "scope"):
        await team.orla_does("withdraw-consent", bees, target=target)

    await team.orla_does("consent", bees, target="scope")

    assert await team.readers(bees, "/other") == set()


async def test_a_subject_who_is_shut_out_of_a_scope_can_still_withdraw(team):
    bees = await team.bees(**PERSONAL)
    await team.decide(bees, "approve")
    await team.orla_does("consent", bees, target="scope")
    access = {"scope_path": "/team", "private": True, "member_keys": ["bram", "barm"]}
    assert (await team.ada.call("PUT", "scopes/access", **access))["unknown_keys"] == ["barm"]

    assert await team.orla_does("withdraw-consent", bees, target="scope") is None

    assert await team.readers(bees) == set()


async def test_a_subject_lists_all_that_is_about_them_and_nothing_else(team):
    await team.hearsay()
    await team.states("I row.", "Orla rows.", place={"scope_path": "/club"}, **PERSONAL)
    await team.states("I keep goats.", "Bram keeps goats.", "bram")

    record = (await team.orla.call("GET", "me/knowledge"))["knowledge"]

    assert statements(record) == ["Orla keeps bees.", "Orla rows."]


@pytest.mark.parametrize(("action", "readers"), [("approve", EVERYBODY), ("reject", set())])
async def test_a_contested_statement_is_hidden_until_a_curator_decides(team, action, readers):
    bees = await team.bees()

    await team.orla_does("contest", bees, note="They are my neighbour's.")

    [review] = await team.queue()
    assert (review["reason"], review["note"]) == ("contested", "They are my neighbour's.")
    assert await team.readers(bees) == set()
    await team.decide(bees, action)
    assert await team.readers(bees) == readers


async def test_redaction_masks_the_words_in_reads_and_indexes_for_good(team):
    text = "Good morning. I keep bees. See you."
    team.model.claims("Orla keeps bees.", "Orla keeps bees.", subject="orla")
    bees = await team.states(text, "Orla keeps bees.", span="I keep bees")
    await team.agent.add("Hobbies\n\nOrla keeps bees.", peer_key="orla")
    await team.site.settle()

    await team.orla.call("POST", f"me/knowledge/{bees}/redact")

    for _ in ("at once", "reindexed"):
        found = await team.agent.found("morning hobbies bees")
        assert f"Good morning. {'█' * 11}. See you." in found
        assert (len(found), "bees" in str(found)) == (2, False)
        await team.site.settle()
    again = await team.agent.extract(text, session_id="s2")
    await team.site.settle()
    assert (again["knowledge"], await team.state(bees)) == ([], "redacted")
    assert "bees" not in str(await team.agent.found("morning bees"))
    assert not await team.site.count(
        "projection.postings WHERE term = 'bee' AND item_id <> $1", bees
    )
    revision = (await team.orla.explain(bees))["knowledge"]["revision"]
    assert (await refusal(team.decide(bees, "approve", revision=revision))).status == 404


async def test_a_redaction_shows_a_curator_nothing_new(team):
    await team.orla_does("redact", await team.bees(sensitivity="personal"))

    assert await team.cleo.knowledge(state="redacted") == []
    assert await team.orla.knowledge(state="redacted")


@pytest.mark.parametrize("named", [0, 1])
async def test_a_redaction_takes_all_that_was_merged(team, named):
    text = "Morning. I keep bees. I have hives."
    team.model.claims(text, "Orla has hives.", span="I have hives")
    bees = await team.states(text, "Orla keeps bees.", span="I keep bees")
    [hives] = [each for each in await team.agent.knowledge() if each["id"] != bees]
    await team.decide(hives["id"], "merge", into_id=bees, revision=hives["revision"])

    await team.orla_does("redact", [bees, hives["id"]][named])

    assert await team.agent.found("morning") == [f"Morning. {'█' * 11}. {'█' * 12}."]
    assert await team.site.rows("SELECT DISTINCT state FROM governance.knowledge") == [
        ("redacted",)
    ]


async def test_a_redaction_waits_for_no_embedder(team):
    bees = await team.bees()
    await team.site.settle()
    [message_id] = (await team.agent.knowledge())[0]["source_message_ids"]
    team.model.on_embed = lambda body: error(429, headers={"Retry-After": "600"})

    await team.orla_does("redact", bees)

    assert not await team.site.count("projection.vectors WHERE item_id = $1", message_id)
    team.model.on_embed = lambda body: None
    await team.site.settle()
    assert await team.site.count("projection.vectors WHERE item_id = $1", message_id)
    assert team.model.embeddings[-1]["input"] == [f"{'█' * 11}."]
