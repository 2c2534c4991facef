"""Declaring a scope shared, reaching into its past, and taking a statement back."""

from tests.support.client import refusal, statements
from tests.support.team import EVERYBODY

BINS = "The bins go out on Tuesday."
BEES = "I keep bees."


def at(peer="orla", path="/office"):
    return {"session_id": f"{peer}-1", "scope_path": path}


def bins(team, peer="orla", path="/office"):
    return team.states(BINS, BINS, peer, at(peer, path), subject=None, target="scope")


async def shown(team, peer, path="/office"):
    """Each statement's count and number of sources, if a list, a search and context agree."""
    listed = await team.agent.knowledge(peer, path)
    found = await team.agent.found("bins bees", peer, scope_path=path, types=["knowledge"])
    context = await team.agent.call("POST", "context", scope_path=path, peer_key=peer)
    on_cards = {entry["text"] for card in context["cards"] for entry in card["entries"]}
    assert {*statements(listed)} == {*found} == on_cards
    return [(k["statement"], k["corroboration"], len(k["source_message_ids"])) for k in listed]


async def take_back(client, knowledge_id, **fields):
    path = f"knowledge/{knowledge_id}/make-private"
    return (await client.call("POST", path, **fields))["knowledge"]


async def test_sharing_holds_for_what_is_said_afterwards_and_never_for_messages(team):
    before = await team.bees(place=at())

    await team.agent.share("/office")
    after = await bins(team, path="/office/north")

    assert await team.readers(before, "/office") == {"orla"}
    assert await team.readers(after, "/office/north") == EVERYBODY
    assert await team.agent.found("bins", "bram", scope_path="/office/north") == [BINS]
    assert not await team.agent.found("bins", "bram", scope_path="/office/north", types=["message"])


async def test_it_is_when_a_turn_was_said_that_counts_and_not_when_it_is_extracted(team):
    team.model.claims(BEES, "Orla keeps bees.")
    team.model.hold()
    message_id = await team.agent.say(BEES, **at())

    await team.agent.share("/office")
    team.model.release()

    [fact] = (await team.agent.status(message_id, wait=60))["knowledge"]
    assert not fact["shared"]


async def test_only_an_admin_declares_it_and_a_preview_changes_nothing(team):
    await bins(team)
    asked = {"scope_path": "/office", "shared": True, "include_past": True}

    refused = await refusal(team.cleo.call("PUT", "scopes/sharing", **asked))
    counts = await team.agent.share("/office", include_past=True, preview=True)

    assert refused.status == 403
    assert (await refusal(team.ada.call("PUT", "scopes/sharing", scope_path="/"))).field == "shared"
    assert counts == {"scopes": 1, "knowledge": 1, "knowledge_kept": 0}
    assert await shown(team, "bram") == []
    assert await team.site.count("ledger.audit_entries WHERE action = 'scope.sharing_set'") == 1


async def test_the_nearest_declaration_holds_and_unsharing_reaches_every_descendant(team):
    async def shared():
        listed = (await team.ada.call("GET", "scopes"))["scopes"]
        return {scope["scope_path"] for scope in listed if scope["shared"]}

    await team.agent.share("/")
    await team.agent.share("/office/hr", shared=False)
    await team.agent.share("/office")
    assert await shared() == {"/", "/team", "/office"}
    assert await team.readers(await bins(team, path="/office/hr/x"), "/office/hr/x") == {"orla"}

    await team.agent.share("/", shared=False)
    assert await shared() == set()


async def test_the_past_can_be_shared_and_returned(team):
    await bins(team)
    await bins(team, "bram")
    await team.bees(place=at(), sensitivity="personal")
    await team.site.settle()

    counts = await team.agent.share("/office", include_past=True)

    assert counts == {"scopes": 1, "knowledge": 2, "knowledge_kept": 1}
    for _ in ("at once", "reindexed"):
        assert await shown(team, "cleo") == [(BINS, 2, 2)]
        await team.site.settle()

    await team.agent.share("/office", shared=False, include_past=True)

    for _ in ("at once", "reindexed"):
        assert await shown(team, "cleo") == []
        assert await shown(team, "bram") == [(BINS, 1, 1)]
        assert await shown(team, "orla") == [(BINS, 1, 1), ("Orla keeps bees.", 1, 1)]
        await team.site.settle()
    await team.agent.extract(BINS, "bram", **at("bram"))
    assert await shown(team, "bram") == [(BINS, 1, 2)]


async def test_sharing_the_past_does_not_bring_back_what_was_rejected(team):
    await bins(team, "bram")
    await team.agent.share("/office")
    shared = await bins(team)
    revision = (await team.cleo.explain(shared))["knowledge"]["revision"]
    await team.decide(shared, "reject", revision=revision)

    counts = await team.agent.share("/office", include_past=True)

    assert (counts["knowledge"], counts["knowledge_kept"]) == (0, 1)
    assert await shown(team, "cleo") == []


async def test_a_personal_claim_in_a_shared_scope_is_its_speakers(team):
    eggs = "Mira is allergic to eggs."
    claim = {"subject": None, "sensitivity": "personal", "target": "scope"}

    knowledge_id = await team.states(eggs, eggs, **claim)

    assert (await team.state(knowledge_id), await team.readers(knowledge_id)) == (
        "active",
        {"orla"},
    )


async def test_a_statement_that_is_taken_back_stays_private_when_it_is_said_again(team):
    bees = await team.bees(place=at(path="/team"))
    await team.site.settle()

    taken = await take_back(team.agent, bees, peer_key="orla")
    await team.agent.extract(BEES, **at(path="/team"))

    assert (taken["id"], taken["shared"], taken["state"]) == (bees, False, "active")
    for _ in ("at once", "reindexed"):
        assert await shown(team, "bram", "/team") == []
        assert await shown(team, "orla", "/team") == [("Orla keeps bees.", 1, 2)]
        await team.site.settle()
    await team.agent.share("/team", include_past=True)
    assert await team.readers(bees) == {"orla"}


async def test_taking_back_leaves_what_others_said(team):
    shared = await bins(team, path="/team")
    await bins(team, "bram", "/team")

    taken = await take_back(team.orla, shared)

    assert await team.readers(taken["id"]) == {"orla"}
    assert await shown(team, "cleo", "/team") == [(BINS, 1, 1)]
    [source] = (await team.bram.explain(shared))["sources"]
    assert source["speaker_key"] == "bram"
    await team.ada.erase(peer_key="orla")
    assert await team.site.count("governance.knowledge") == 1


async def test_what_was_merged_on_sharing_can_be_taken_back_by_either_speaker(team):
    await bins(team)
    await bins(team, "bram")
    await team.agent.share("/office", include_past=True)
    [shared] = await team.bram.knowledge(None, "/office")

    await take_back(team.bram, shared["id"])
    await team.ada.erase(peer_key="orla")

    assert await shown(team, "cleo") == []
    assert await shown(team, "bram") == [(BINS, 1, 1)]


async def test_taking_a_member_back_retracts_its_aggregate(team):
    pets = [
        await team.states(f"I have a pet named {name}.", f"Orla has a pet named {name}.")
        for name in ("Bailey", "Moss")
    ]
    assert (await team.dream())["counts"]["aggregates"] == 1

    await take_back(team.orla, pets[0])

    for _ in ("at once", "followed up"):
        assert statements(await team.bram.knowledge()) == ["Orla has a pet named Moss."]
        await team.site.settle()
    assert len(await team.orla.knowledge()) == 2


async def test_only_its_speaker_takes_a_statement_back(team):
    shared, private = await bins(team, path="/team"), await team.bees(place=at())
    reader = await team.agent.with_key(("/", "reader"))

    assert (await refusal(take_back(team.bram, shared))).status == 403
    assert (await refusal(take_back(reader, shared, peer_key="orla"))).status == 403
    assert (await refusal(take_back(team.bram, private))).status == 404
    assert await team.readers(shared) == EVERYBODY


async def test_somebody_absent_can_list_and_contest_a_shared_claim_about_them(team):
    text = "Bram owns the billing service."
    claim = await team.states(text, text, place=at(path="/team"), subject=None, target="scope")

    async def record(person):
        listed = (await person.call("GET", "me/knowledge"))["knowledge"]
        return [(k["statement"], k["state"]) for k in listed]

    assert await record(team.bram) == [(text, "active")]
    assert (await refusal(team.ada.call("POST", f"me/knowledge/{claim}/contest"))).status == 403
    await team.bram.call("POST", f"me/knowledge/{claim}/contest")
    assert await record(team.bram) == [(text, "contested")]
    assert await team.readers(claim) == set()


async def revision(client, knowledge_id):
    return (await client.explain(knowledge_id))["knowledge"]["revision"]


async def test_sharing_the_past_leaves_what_a_private_document_also_says(team):
    await bins(team)
    uploaded = await team.agent.upload(BINS, "diary.txt", scope_path="/office", peer_key="orla")
    await team.agent.document(uploaded, "orla")

    counts = await team.agent.share("/office", include_past=True)

    assert (counts["knowledge_kept"], await shown(team, "bram")) == (1, [])


async def test_a_speaker_cannot_overrule_the_contest_of_somebody_absent(team):
    text = "Bram broke the billing service."
    claim = await team.states(text, text, place=at(path="/team"), subject=None, target="scope")
    await team.bram.call("POST", f"me/knowledge/{claim}/contest")

    refused = await refusal(team.orla_does("confirm", claim))

    assert (refused.status, await team.readers(claim), len(await team.queue())) == (409, set(), 1)


async def test_an_approval_at_peer_level_does_not_keep_a_statement_shared(team):
    knowledge_id = await bins(team)
    await team.orla.call("POST", f"me/knowledge/{knowledge_id}/contest")
    await team.decide(knowledge_id, "approve")
    assert await team.readers(knowledge_id, "/office") == {"orla"}
    await team.agent.share("/office", include_past=True)
    await team.agent.share("/office", shared=False, include_past=True)
    assert await team.readers(knowledge_id, "/office") == {"orla"}


async def test_sharing_the_past_respects_withdrawn_consent(team):
    knowledge_id = await team.bees(place=at())
    await team.orla_does("consent", knowledge_id, target="scope")
    await team.decide(
        knowledge_id, "promote", target="scope", revision=await revision(team.orla, knowledge_id)
    )
    await team.site.settle()
    assert "bram" in await team.readers(knowledge_id, "/office")
    await team.orla_does("withdraw-consent", knowledge_id, target="scope")
    assert await team.readers(knowledge_id, "/office") == {"orla"}
    await team.agent.share("/office", include_past=True)
    assert await team.readers(knowledge_id, "/office") == {"orla"}


async def test_sharing_the_past_leaves_another_form_of_what_was_taken_back(team):
    group = {"session_id": "g", "group": True, "scope_path": "/office"}
    await team.bees(place=group)
    await team.agent.share("/office")
    shared = await team.bees(place=at())
    await team.orla.call("POST", f"knowledge/{shared}/make-private")
    await team.agent.share("/office", include_past=True)
    assert statements(await team.agent.knowledge("cleo", "/office")) == []


async def test_redacting_ones_merged_duplicate_leaves_what_another_said(team):
    orlas = await bins(team)
    brams = await bins(team, "bram")
    await team.agent.share("/office", include_past=True)
    await team.bram.call("POST", f"me/knowledge/{brams}/redact")
    await team.site.settle()
    assert (
        await team.state(orlas),
        await team.agent.found("bins", scope_path="/office", types=["message"]),
    ) == ("active", [BINS])


async def test_a_rejection_outlasts_unsharing_and_sharing(team):
    """The same path as the upgrade followed by `scope share --include-past`."""
    knowledge_id = await bins(team, path="/team")
    await team.decide(knowledge_id, "reject", revision=await revision(team.cleo, knowledge_id))
    await team.agent.share("/team", shared=False, include_past=True)
    await team.agent.share("/team", include_past=True)
    await team.agent.extract(BINS, **at(path="/team"))
    assert statements(await team.agent.knowledge("bram")) == []


async def test_a_redaction_outlasts_unsharing_and_sharing(team):
    bees = await team.bees(place=at(path="/team"))
    await team.orla_does("redact", bees)
    await team.agent.share("/team", shared=False, include_past=True)
    await team.agent.share("/team", include_past=True)
    await team.agent.say("Hello")
    team.model.claims("Orla keeps bees.", "Orla keeps bees.", subject="orla", target="scope")
    await team.agent.extract("Orla keeps bees.", "bram")
    assert statements(await team.agent.knowledge("cleo")) == []


async def test_others_learn_nothing_of_what_was_said_around_a_shared_statement(team):
    account, words = team.agent, "I own the billing service"
    await account.share("/office")
    team.model.claims(words, "Orla owns the billing service.", source_ids=["m1", "m2"])
    await account.say("My therapist says I should tell you.", **at())
    aside = "ugh i cried all night"
    status = await account.extract(f"{aside} {words} {aside}", **at())
    (fact,) = await account.knowledge("bram", "/office")

    (found,) = await account.search("billing", "bram", "/office")
    others, own = [await account.explain(fact["id"], peer) for peer in ("bram", "orla")]
    (entry,) = await account.history(fact["id"], "bram")

    for shown in (fact, found):
        assert shown["support"] == "verbatim"
        assert shown["source_message_ids"] == [status["message_id"]]
    for sources in (others["sources"], entry["sources"]):
        assert [(s["message_id"], s["span"]) for s in sources] == [(status["message_id"], None)]
    assert (others["source_count"], own["source_count"]) == (1, 2)
    assert [s["span"] for s in own["sources"]] == [{"start": 22, "end": 47}, None]
