"""From a version to its chunks and facts, in one commit."""

import pytest

from tests.support.client import statements, turn
from tests.support.files import pdf, word
from tests.support.model import completion, error, payload_of
from tests.support.waiting import eventually

ROUNDUP = "The roundup ships Thursday."
FILLER = "Nothing much happens in this paragraph. " * 70


def sections(count):
    return "".join(f"# Part {n}\n\nDepot {n} stocks rope. {FILLER}\n\n" for n in range(count))


def asked(model, words):
    return sum(words in payload["messages"][0]["text"] for payload in model.payloads)


@pytest.fixture(autouse=True)
def script(model):
    model.claims(ROUNDUP, ROUNDUP)
    for n in range(6):
        model.claims(f"Depot {n} stocks rope.", f"Depot {n} stocks rope.")


async def test_a_document_gives_chunks_and_facts_with_their_sources(site, account, model):
    status = await account.add(pdf(["Welcome."], [ROUNDUP]), "handbook.pdf")

    [fact] = status["knowledge"]
    assert (status["status"], status["chunk_count"]) == ("completed", 2)
    assert (fact["statement"], fact["state"], fact["evidence"]) == (ROUNDUP, "active", "indirect")
    assert (fact["source_document_ids"], fact["source_message_ids"]) == (
        [status["document_id"]],
        [],
    )
    [chunk] = await account.search("roundup", "anybody", types=["chunk"])
    assert (chunk["text"], chunk["page"], chunk["document_key"]) == (ROUNDUP, 2, "handbook.pdf")
    assert await site.count("projection.vectors JOIN document.chunks ON id = item_id") == 2
    assert model.payloads[0]["messages"][0]["speaker"] is None
    assert await account.search("roundup", scope_path="/board") == []


async def test_provenance_points_into_the_versions_text(site, account):
    await account.add(sections(3), "a.md")

    whole = await site.value(
        "SELECT string_agg(text, E'\\n\\n' ORDER BY position) FROM document.chunks"
    )
    spans = await site.rows("SELECT span_start, span_end FROM governance.provenance ORDER BY 1")
    assert [whole[start:end] for start, end in spans] == [
        f"Depot {n} stocks rope" for n in range(3)
    ]


async def test_a_search_for_a_cell_finds_its_row(account):
    table = [["Plan", "Hours"], ["Heron", "6"], ["Finch", "30"]]
    await account.add(word("# Support", "Reply targets", table, "Weekends excluded."), "a.docx")

    [chunk] = await account.search("Heron")

    assert "Reply targets\n\nPlan | Hours\nHeron | 6\nFinch | 30\n\nWeekends" in chunk["text"]
    assert chunk["heading"] == "Support"


async def test_a_nul_is_cleaned_from_the_text_and_kept_in_the_bytes(account, model):
    original, fact = b"Returns are accepted\0 for 45 days.", "Returns are accepted for 45 days."
    model.claims(fact, fact)

    status = await account.add(original, key="Ret\0urns.txt")

    assert (status["key"], await account.found("45 days")) == ("Ret\ufffdurns.txt", [fact, fact])
    assert await account.request("GET", f"documents/{status['document_id']}/content") == original


async def test_an_unreadable_file_shows_its_cause_and_leaves_the_last_version_current(account):
    good = await account.add(readable := pdf([ROUNDUP]), "a.pdf")

    status = await account.add(locked := pdf(["Secret."], password="pw"), "a.pdf")

    assert (status["status"], status["last_error_class"]) == ("terminal", "encrypted")
    assert "password" in status["error"]
    assert status["current_version_id"] == good["version_id"]
    assert await account.found("roundup") == [ROUNDUP, ROUNDUP]
    content = f"documents/{status['document_id']}/content"
    assert await account.request("GET", content) == readable
    assert await account.request("GET", f"{content}?version=2") == locked
    assert [each["key"] for each in await account.documents(status="terminal")] == ["a.pdf"]


async def test_subjects_are_the_people_whom_a_section_names(account, model):
    people = [turn("Hi", key, session_id=key) for key in ("orla", "bram", "cato")]
    await account.batch([*people, turn("Hi", "depot", role="assistant")])
    model.claims(
        "Orla leads the depot team.", "Orla leads the team.", subject="orla", target="peer"
    )

    await account.add("Orla leads the depot team.", peer_key="bram", shared="true")

    extractions = [p for p in model.payloads if "anchors" in p]
    [offered] = [p["anchors"][0] for p in extractions if not p["messages"][0]["speaker"]]
    assert offered["subjects"] == ["orla"]
    seen = {
        peer: [k["state"] for k in await account.knowledge(peer)]
        for peer in ("orla", "bram", "cato")
    }
    assert seen == {"orla": ["provisional"], "bram": ["provisional"], "cato": []}


async def test_nothing_shows_before_the_commit_and_a_retry_pays_for_nothing_twice(
    site, account, model
):
    await site.break_writes("governance.knowledge", "NEW.statement LIKE 'Depot 2%'")
    uploaded = await account.upload(sections(3), "a.md")
    await eventually(lambda: site.count("ledger.runs WHERE last_error_class IS NOT NULL"))

    assert await site.count("projection.vectors") > 0
    assert await account.search("depot rope") == []

    async def paid():
        chunks = sum("Nothing much" in text for body in model.embeddings for text in body["input"])
        return len(model.chats), await site.model_calls("ingest_extractor"), chunks

    assert (before := await paid())[:2] == (3, 3)

    await site.mend_writes()
    await site.settle("ingest")
    assert len((await account.document(uploaded))["knowledge"]) == 3
    assert await paid() == before


async def test_a_retry_asks_only_about_unfinished_sections(site, account, model):
    model.on_chat = lambda b: (
        error(503) if "Depot 4" in str(b) and asked(model, "Depot 4") < 3 else None
    )

    uploaded = await account.upload(sections(6), "a.md")
    await site.settle("ingest")

    assert [asked(model, f"Depot {n}") for n in range(6)] == [1, 1, 1, 1, 3, 1]
    assert len((await account.document(uploaded))["knowledge"]) == 6
    assert await site.count("governance.staged_sections") == 0


async def test_a_section_whose_claims_stay_refused_does_not_hide_the_document(site, account, model):
    model.claims("Depot 1 stocks rope.", "Depot 1 stocks rope.")
    model.on_chat = lambda body: completion(
        model.answer(body).replace('"Depot 1 stocks rope."', '"Depot 7 stocks rope."')
    )

    uploaded = await account.upload(sections(2), "a.md")
    await site.settle("ingest")

    status = await account.document(uploaded)
    assert (status["status"], status["refused"]) == ("completed", {"unsupported_number": 1})
    assert statements(status["knowledge"]) == ["Depot 0 stocks rope."]


async def test_a_section_that_is_always_cut_off_never_completes_in_part(site, account, model):
    def cut_off(body):
        return completion("{", "length") if "Depot 1" in str(payload_of(body)) else None

    model.on_chat = cut_off
    uploaded = await account.upload(sections(2), "a.md")
    await site.settle("ingest")

    status = await account.document(uploaded)
    assert (status["status"], status["last_error_class"]) == ("terminal", "truncated")
    assert await account.knowledge() == []


async def test_an_embedders_outage_does_not_make_bad_answers_repeat_for_ever(site, account, model):
    model.on_embed = lambda body: error(503)
    model.on_chat = lambda body: completion("{", "length") if ROUNDUP in str(body) else None
    await account.upload(ROUNDUP)

    await eventually(lambda: site.count("ledger.runs WHERE last_error_class IS NOT NULL"))

    assert await site.count("ledger.runs WHERE kind = 'document' AND failures > 0") == 1


async def test_a_version_waits_for_its_embedder(site, account, model):
    model.on_embed = lambda body: error(503)
    uploaded = await account.upload(ROUNDUP)
    await eventually(lambda: site.count("ledger.runs WHERE last_error_class IS NOT NULL"))
    assert (await account.document(uploaded, wait=0))["last_error_class"] == "provider_unavailable"

    model.on_embed = lambda body: None
    await site.settle()

    assert ((await account.document(uploaded))["status"], len(model.chats)) == ("completed", 1)


async def test_a_new_embedder_takes_up_old_chunks(site, account, model):
    await account.add("Plain words")
    await site.settle()
    await account.admin.call("PUT", "models/embedder", provider="openai", model="other")

    await site.settle()

    assert await site.rows(
        "SELECT embedder FROM projection.vectors JOIN document.chunks ON id = item_id"
    ) == await site.rows("SELECT projection.embedder_key('openai:other:64')")
