"""What a receipt tells an admin, and an export tells a person, of the mentions of that person."""

import json

import pytest

from memhouse_workers import long_poll
from tests.support.client import listed_grants, refusal

SAID, CLAIM = "I audit Orla.", "Bram audits Orla."
DETAILS = ("scope_path", "session_id", "speaker_key", "document_key", "words")


async def make_private(team, path, *members):
    await team.ada.call("PUT", "scopes/access", scope_path=path, private=True, member_keys=members)


async def name_orla_in(team, path):
    """Bram names her in a message, in a statement from it, and in a document."""
    place = {"scope_path": path, "session_id": "grievance", "group": True}
    await team.states(SAID, CLAIM, "bram", place, target="scope")
    await team.agent.upload("Ask Orla.", "dismissal.txt", scope_path=path)
    await team.site.settle()


async def erase_orla(admin):
    return (await admin.call("POST", "erasures", peer_key="orla"))["erasure_id"]


async def mentions(reader, erasure_id, **fields):
    fields = {"include_words": "true"} | fields
    return (await reader.call("GET", f"erasures/{erasure_id}", **fields))["receipt"]["mentions"]


async def showings(site):
    return await site.rows("""
        SELECT actor, resource_id::text, detail::text FROM ledger.audit_entries
        WHERE action = 'erasure.words_shown' ORDER BY seq
    """)


async def exported_mentions(team, peer="orla"):
    lines = (await team.ada.request("GET", f"peers/{peer}/export")).splitlines()
    records = list(map(json.loads, lines))
    return [record for record in records if "mention" in record["record"]]


async def test_a_receipt_gives_only_ids_from_a_private_scope_of_others(team):
    await make_private(team, "/hr", "bram")
    await name_orla_in(team, "/hr/cases")
    erasure_id = await erase_orla(team.ada)

    for admin in (team.ada, team.agent.admin):
        for words in ("true", "false"):
            withheld = await mentions(admin, erasure_id, include_words=words)
            assert [each["type"] for each in withheld] == ["message", "knowledge", "document"]
            assert not [name for each in withheld for name in DETAILS if each[name]]
    counts = (await team.ada.call("GET", f"erasures/{erasure_id}"))["receipt"]["counts"]
    assert (counts["mentions"], counts["knowledge_mentions"]) == (2, 1)
    assert await showings(team.site) == []

    await make_private(team, "/hr", "bram", "ada")

    shown = await mentions(team.ada, erasure_id)
    assert [each["id"] for each in shown] == [each["id"] for each in withheld]
    assert [[each[name] for name in DETAILS] for each in shown] == [
        ["/hr/cases", "grievance", "bram", None, SAID],
        ["/hr/cases", None, None, None, CLAIM],
        ["/hr/cases", None, None, "dismissal.txt", None],
    ]


async def test_each_showing_of_words_is_audited_once(site, idle_account, monkeypatch):
    monkeypatch.setattr(long_poll, "POLL_SECONDS", 0.02)
    admin = idle_account.admin
    await idle_account.say("Hello", session_id="own")
    await idle_account.say(SAID, "bram")
    erasure_id = await erase_orla(admin)

    await mentions(admin, erasure_id, include_words="false")
    first = await admin.call("GET", f"erasures/{erasure_id}", page_size=1)
    assert await mentions(admin, erasure_id, page_token=first["next_page_token"]) == []
    assert await showings(site) == []
    await mentions(admin, erasure_id, wait="0.5")  # no lane is worked, so it polls to the end
    await mentions(admin, erasure_id)

    actor = await site.value("SELECT actor FROM governance.erasures")
    assert await showings(site) == [(actor, erasure_id, '{"mentions":1}')] * 2


async def test_no_words_are_shown_unless_that_is_recorded(site, idle_account):
    await idle_account.say("Hello", session_id="own")
    await idle_account.say(SAID, "bram")
    erasure_id = await erase_orla(idle_account.admin)
    await site.break_writes("ledger.audit_rows")

    assert (await refusal(mentions(idle_account.admin, erasure_id))).status == 500


@pytest.mark.parametrize("edited", [False, True])
async def test_a_receipt_shows_no_wording_of_a_redacted_statement(team, edited):
    await team.rule("peer", "personal", gate_a="review" if edited else "auto_keep")
    redacted = await team.states("I owe Orla money.", "Bram owes Orla money.", "bram")
    if edited:
        wording = "Bram owes Orla some money."
        redacted = (await team.decide(redacted, "edit", statement=wording))["knowledge"]["id"]
    erasure_id = await erase_orla(team.ada)
    assert all("money" in each["words"] for each in await mentions(team.ada, erasure_id))

    await team.bram.call("POST", f"me/knowledge/{redacted}/redact")

    message, *statements = await mentions(team.ada, erasure_id)
    assert set(message["words"]) <= {"█", "."}
    assert [each["words"] for each in statements] == [None] * (1 + edited)


async def test_an_export_has_no_sign_of_mentions_that_the_person_may_not_read(team):
    await make_private(team, "/hr", "bram", "ada")
    await name_orla_in(team, "/hr")
    apart = {"session_id": "apart"}
    await team.states("I fear Orla.", "Bram fears Orla.", "bram", apart, sensitivity="personal")
    redacted = await team.states("I owe Orla money.", "Bram owes Orla money.", "bram", apart)
    await team.bram.call("POST", f"me/knowledge/{redacted}/redact")

    assert await exported_mentions(team) == []


@pytest.mark.parametrize(
    ("grants", "may_read"),
    [
        (None, True),
        ([("/team", "reader")], True),
        ([("/other", "member")], False),
        ([("/", "member"), ("/team", "deny")], False),
    ],
)
async def test_an_export_has_the_mentions_that_the_person_may_read(team, grants, may_read):
    await make_private(team, "/team", "bram", "orla")
    await team.agent.say("Hello", session_id="grievance", group=True)
    await name_orla_in(team, "/team")
    if grants:
        await team.ada.call("PATCH", "people/orla", grants=listed_grants(grants))
    else:
        await team.ada.call("DELETE", "people/orla")

    found = await exported_mentions(team)

    readable = [
        ["/team", "grievance", "bram", None, None],
        ["/team", None, None, None, CLAIM],
        ["/team", None, None, "dismissal.txt", None],
    ]
    shown = [[each[name] for name in DETAILS] for each in found]
    assert shown == (readable if may_read else [])


async def test_a_namesakes_own_name_in_a_statement_is_no_mention(team):
    for key, name in (("orla", "Orla Quinn"), ("bram", "Bram Quinn")):
        await team.ada.call("PATCH", f"peers/{key}", name=name)
    await team.states("I have asthma.", "Bram Quinn has asthma.", "bram")
    naming = await team.states("I dislike Orla.", "Bram Quinn dislikes Orla.", "bram")

    found = await mentions(team.ada, await erase_orla(team.ada))

    assert [each["id"] for each in found if each["type"] == "knowledge"] == [naming]
