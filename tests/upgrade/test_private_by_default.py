"""The deliberate break of 0.2.0: what 0.1.0 showed to a whole scope goes back to who said it."""

from tests.support.client import refusal, statements
from tests.support.commands import memhouse
from tests.upgrade import history as h
from tests.upgrade.history import GROUP, READERS, SCOPE, SPACED_BRAM

MASK = "█"
VISIBLE_TO = {
    ("orla",): (h.BEES, h.ASTHMA, h.MIRA, h.PIP, h.MOSS, h.PETS),
    ("bram",): (h.LEEKS, h.CAR_PARK, h.KNEE),
    (SPACED_BRAM,): (h.STAMPS,),
    ("tomas",): (h.GOATS,),
    ("orla", "bram"): (h.WELSH, h.CHAIRS),
    # From a document, or placed by a curator.
    READERS: (h.BINS, h.LEAVE, h.DEPOT, h.LIFT, h.EDITED, h.VEGAN),
}
READERS_OF = {text: readers for readers, texts in VISIBLE_TO.items() for text in texts}


def readable_by(reader):
    return {statement for statement, readers in READERS_OF.items() if reader in readers}


async def sources_of(upgraded, statement, reader):
    """For each copy that the reader sees: the sessions that said it, its documents, its count."""
    sessions = {said: name for name, said in upgraded.notes["messages"][statement].items()}
    return sorted(
        (
            [sessions[said] for said in each["source_message_ids"]],
            len(each["source_document_ids"]),
            each["corroboration"],
        )
        for each in await upgraded.agent.knowledge(reader, SCOPE)
        if each["statement"] == statement
    )


async def test_the_release_showed_conversations_to_everybody(filled):
    """Without this, the tests below could pass on a history that had nothing to hide."""
    seen = filled.notes["seen"]
    [bins] = [each for each in seen["cleo"] if each["statement"] == h.BINS]

    assert {h.BEES, h.PETS, h.CAR_PARK, h.WELSH, h.STAMPS} <= {*statements(seen["tomas"])}
    assert h.MIRA not in statements(seen["orla"])
    assert bins["corroboration"] == 3
    assert statements(filled.notes["seen_despite_the_deny"]) == [h.BUDGET]


async def test_each_reader_lists_only_their_own_conversations(upgraded):
    for reader in READERS:
        listed = await upgraded.agent.knowledge(reader, SCOPE)
        assert {*statements(listed)} == readable_by(reader), reader
        assert {each["state"] for each in listed} == {"active"}


async def test_search_finds_a_statement_for_its_readers_alone(upgraded):
    for statement, readers in READERS_OF.items():
        for reader in READERS:
            found = await upgraded.agent.found(statement, reader, types=["knowledge"], limit=100)
            assert (statement in found) == (reader in readers), (statement, reader)
            assert {*found} <= readable_by(reader)


async def test_a_context_holds_what_its_reader_may_see_and_no_more(upgraded):
    async def context(reader, **fields):
        fields |= {"scope_path": SCOPE, "peer_key": reader, "budget_chars": 100_000}
        text = (await upgraded.agent.call("POST", "context", **fields))["text"]
        held = {statement for statement in READERS_OF if statement in text}
        assert held <= readable_by(reader), reader
        return held

    assert await context("orla") >= {h.BEES, h.ASTHMA, h.MIRA, h.PETS, h.LEAVE, h.LIFT}
    assert await context("bram", session_id=GROUP) >= {h.LEEKS, h.CAR_PARK, h.KNEE, h.WELSH}
    assert await context("tomas", session_id=GROUP) >= {h.GOATS, h.BINS, h.EDITED, h.VEGAN}


async def test_a_read_that_names_nobody_sees_no_conversation(upgraded):
    agent, for_everybody = upgraded.agent, readable_by("cleo")

    assert {*statements(await agent.knowledge(None, SCOPE))} == for_everybody
    assert await agent.found("bees leeks standup minutes", None, types=["message"]) == []
    assert {*await agent.found("Orla bees", None, types=["knowledge"])} <= for_everybody


async def test_a_session_in_which_two_people_spoke_is_a_group(upgraded):
    for words in ("I chair the standup.", "Noted for the minutes."):
        for reader in READERS:
            found = await upgraded.agent.found(words, reader, types=["message"])
            assert (words in found) == (reader in ("orla", "bram")), (words, reader)


async def test_a_statement_of_several_conversations_is_split(upgraded):
    documents = ([], 1, 1)

    assert await sources_of(upgraded, h.BINS, "tomas") == [documents]
    assert await sources_of(upgraded, h.BINS, "orla") == [documents, (["chat-of-orla"], 0, 1)]
    assert await sources_of(upgraded, h.BINS, "bram") == [documents, (["chat-of-bram"], 0, 1)]
    assert await sources_of(upgraded, h.WELSH, "bram") == [([GROUP], 0, 1)]
    assert await sources_of(upgraded, h.WELSH, "orla") == [
        (["chat-of-orla"], 0, 1),
        ([GROUP], 0, 1),
    ]


async def test_stored_documents_stay_every_readers(upgraded):
    for reader in (*READERS, None):
        chunks = await upgraded.agent.found("annual leave", reader, types=["chunk"])
        assert any(h.LEAVE in chunk for chunk in chunks), reader
        assert not any(h.OLD_LEAVE in chunk for chunk in chunks), reader


async def test_a_held_password_is_masked_in_its_chunk(upgraded):
    chunks = await upgraded.agent.search("Read this first", "tomas", types=["chunk"], limit=100)

    [text] = [each["text"] for each in chunks if each["document_key"] == "visitors.md"]
    assert MASK in text
    assert "sunflower42" not in text
    original = f"documents/{upgraded.notes['documents']['visitors.md']['id']}/content"
    download = upgraded.agent.request("GET", original, params={"peer_key": "tomas"})
    assert (await refusal(download)).status == 403


async def test_disputed_words_and_an_echo_of_redacted_ones_are_masked(upgraded):
    for reader, word in (("orla", "tuba"), ("tomas", "caviar"), ("orla", "corrib")):
        found = await upgraded.agent.found(word, reader, limit=100)
        assert word not in " ".join(found).lower()
        assert not await upgraded.stack.count("projection.postings WHERE term = $1", word), word

    found = await upgraded.agent.found("weather forecast", "orla", types=["message"])
    [echo] = [text for text in found if "weather forecast" in text]
    assert MASK in echo


async def test_a_deny_with_a_trailing_space_denies(upgraded, origin):
    assert statements(await upgraded.agent.knowledge("tomas", "/finance")) == [h.BUDGET]
    if origin == "folder":  # keys are in no archive
        denied = upgraded.with_key("denied")
        assert (await refusal(denied.knowledge("tomas", "/finance"))).status == 403
        assert h.LEAVE in statements(await denied.knowledge("tomas", SCOPE))


async def test_doctor_reports_a_key_with_a_trailing_space(upgraded):
    here = {"data_dir": upgraded.stack.data_dir, "admin_key": upgraded.agent.admin_key}

    ended = await memhouse("doctor", **here)

    assert any(f"{quote}{SPACED_BRAM}{quote}" in ended.out for quote in "\"'"), ended.out
