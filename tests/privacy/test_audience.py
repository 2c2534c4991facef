"""Where a statement was said decides who may read it."""

import pytest

from tests.support.client import refusal, statements

BINS = "The bins go out on Tuesday."
EGGS = "Mira is allergic to eggs."
CHATS = {
    "priya": [
        "hey! so I work at Halcyon Dental as a receptionist but honestly I hate my manager",
        "We're going to Tenerife from 10 to 24 January so the house will be empty.",
        "My daughter Mira goes to Oakfield Primary.",
        "I leave the spare key under the blue flowerpot.",
        "Rohan has been drinking a lot since the layoff.",
        "Mira has swimming at Aylestone pool on Saturdays.",
    ],
    "marcus": ["I drive a red Mazda, plate KX19 TRV", "I run in Victoria Park every day at 6am"],
    "elin": ["I'm doing a PhD in chemistry at Lund", "my email is elin.k@example.org"],
}


def own(peer):
    return {"session_id": f"{peer}-1", "scope_path": "/"}


async def context(account, peer, **fields):
    return (await account.call("POST", "context", scope_path="/", peer_key=peer, **fields))["text"]


async def test_without_a_model_a_new_user_learns_nothing_of_the_others(site):
    await site.start(model_provider="local")
    account = await site.account(shared=())
    for peer, turns in CHATS.items():
        for content in turns:
            await account.extract(content, peer, **own(peer))
    await account.extract("hi", "newbie", **own("newbie"))

    for _ in ("before", "after indexing"):
        assert await context(account, "newbie") == await context(account, None) == ""
        assert await account.knowledge("newbie", "/") == []
        assert await account.found("what car do I drive", "newbie", scope_path="/") == []
        assert "Mazda" in await context(account, "marcus")
        assert "Rohan has been drinking" in await context(account, "priya")
        await site.settle()


@pytest.mark.parametrize("sensitivity", ["public", "internal", "personal"])
@pytest.mark.parametrize("target", ["peer", "scope", "account"])
async def test_what_one_says_of_others_is_ones_own_whatever_its_label(team, sensitivity, target):
    claim = {"subject": None, "sensitivity": sensitivity, "target": target}
    eggs = await team.states(EGGS, EGGS, place=own("orla"), **claim)

    [fact] = await team.agent.knowledge("orla", "/")

    assert (fact["state"], fact["target"], fact["shared"]) == ("active", "peer", False)
    assert EGGS in await context(team.agent, "orla")
    assert await team.readers(eggs, "/") == {"orla"}
    assert await team.queue() == []
    assert (await refusal(team.cleo.explain(eggs))).status == 404
    await team.ada.erase(peer_key="orla")
    assert not await team.site.count("governance.knowledge")


async def test_the_same_words_give_each_person_a_statement_of_their_own(team):
    team.model.claims(BINS, BINS, subject=None, target="scope")
    said = {"orla": "2026-01-05T09:00:00+00:00", "bram": "2026-03-01T09:00:00+00:00"}
    for peer, at in said.items():
        status = await team.agent.extract(BINS, peer, occurred_at=at, **own(peer))

        [fact] = status["knowledge"]
        assert fact["source_message_ids"] == [status["message_id"]]
        assert (fact["corroboration"], fact["last_said_at"]) == (1, at)


async def test_a_groups_statement_is_its_members_and_a_personal_one_its_speakers(team):
    room = {"session_id": "room", "scope_path": "/", "group": True}
    await team.agent.say("Hello", "bram", **room)
    bins = await team.states(BINS, BINS, place=room, subject=None)
    eggs = await team.states(EGGS, EGGS, place=room, subject=None, sensitivity="personal")

    assert await team.readers(bins, "/") == {"orla", "bram"}
    assert await team.readers(eggs, "/") == {"orla"}
    for _ in ("before", "after indexing"):
        brams = await context(team.agent, "bram")
        assert (BINS in brams, EGGS in brams) == (True, False)
        assert BINS in await team.agent.found("bins", "bram", scope_path="/", types=["knowledge"])
        assert await context(team.agent, "cleo") == ""
        await team.site.settle()


async def test_what_one_alone_said_in_a_group_is_ones_own_to_redact(team):
    room = {"session_id": "room", "scope_path": "/", "group": True}
    await team.agent.say("Hello", "bram", **room)
    bins = await team.states(BINS, BINS, place=room, subject=None)

    refused = await refusal(team.bram.call("POST", f"me/knowledge/{bins}/redact"))

    assert refused.status == 403
    assert (await team.orla_does("redact", bins))["state"] == "redacted"
    assert await team.agent.found("bins", "bram", scope_path="/") == []


async def test_context_gives_words_once_that_one_has_from_two_conversations(team):
    await team.states(BINS, BINS, place=own("orla"), subject=None)
    await team.agent.extract(BINS, session_id="room", scope_path="/", group=True)

    assert len(await team.agent.knowledge("orla", "/")) == 2
    assert (await context(team.agent, "orla")).count(BINS) == 1


async def test_a_private_statement_is_promoted_only_with_its_subjects_consent(team):
    bees = await team.bees(place=own("orla"))
    assert (await refusal(team.decide(bees, "promote", target="scope"))).status == 404

    await team.orla_does("consent", bees, target="scope")
    await team.decide(bees, "promote", target="scope")
    assert await team.readers(bees, "/") == {"orla", "bram", "cleo"}

    await team.orla_does("withdraw-consent", bees, target="scope")
    assert await team.readers(bees, "/") == {"orla"}


async def test_a_curator_is_shown_no_private_statement_that_does_not_await_them(team):
    await team.states(BINS, BINS, place=own("orla"), subject=None)
    await team.pass_days(400)
    await team.sweep()

    assert await team.queue() == []
    for state in ("needs_revalidation", "expired", "stale", "retracted", "rejected"):
        await team.site.pool.execute("UPDATE governance.knowledge SET state = $1", state)
        assert await team.cleo.knowledge(None, "/", state=state) == []
        assert statements(await team.orla.knowledge(None, "/", state=state)) == [BINS]


async def test_a_scope_that_only_others_have_used_is_not_listed(team):
    await team.agent.say("Hello", "orla", session_id="s", scope_path="/clinic/orla")

    async def listed(client):
        return sorted((await client.call("GET", "scopes/readable"))["scope_paths"])

    assert await listed(team.bram) == ["/", "/team"]
    assert await listed(team.orla) == await listed(team.cleo) == ["/", "/clinic/orla", "/team"]


async def test_a_person_is_not_told_how_often_others_spoke_of_them(team):
    await team.states("Bram is leaving.", "Bram is leaving.", place=own("orla"), subject=None)

    async def mentions(client):
        counts = (await client.call("POST", "erasures", peer_key="bram", preview=True))["counts"]
        return counts["mentions"], counts["knowledge_mentions"]

    assert (await mentions(team.bram), await mentions(team.ada)) == ((0, 0), (1, 1))
    assert (await team.bram.call("GET", "me/knowledge"))["knowledge"] == []


async def test_a_shared_document_does_not_give_away_the_key_of_a_user_whom_it_names(team):
    text, key = "Rohan approves refunds.", "rohan@example.org"
    await team.agent.say("Hello", key, peer_name="Rohan", **own("rohan"))
    team.model.claims(text, text, subject=key)
    await team.agent.add(text, scope_path="/")

    async def reads(peer):
        cards = await team.agent.call("POST", "context", scope_path="/", peer_key=peer)
        listed = await team.agent.knowledge(peer, "/")
        return [str(each) for each in (cards, listed, await team.agent.search("refunds", peer))]

    assert [(text in read, key in read) for read in await reads("bram")] == [(True, False)] * 3
    assert all(key in read for read in await reads(key))
