"""Ask on a running stack: with a model, without one, and from the client and the command."""

import json

import pytest

from benchmarks.chats import load_chats
from benchmarks.evaluation import answer_cases, answers
from benchmarks.evaluation.answer_judge import Judge
from memhouse import AsyncClient
from memhouse_models.endpoints import Endpoint, ModelRole
from memhouse_models.gateway import ChatClient
from memhouse_models.prompt import estimate_tokens
from memhouse_models.transport import Transport
from tests.support.client import refusal, turn
from tests.support.commands import memhouse
from tests.support.model import completion, error, payload_of

HOME = {"scope_path": "/home", "session_id": "chat"}
BEES, HIVES = "I keep bees.", "The bees live in three hives."


async def ask(account, query, peer="orla", **fields):
    fields = {"query": query, "peer_key": peer, "scope_path": "/home"} | fields
    return await account.call("POST", "ask", **fields)


async def tell(account, model, *texts, peer="orla", **fields):
    """Store the messages, and forget the calls that their extraction made."""
    for message_id in await account.batch([turn(t, peer, **HOME | fields) for t in texts]):
        await account.status(message_id, peer, wait=60)
    model.chats.clear()


def step(*sentences, searches=()):
    said = [{"text": text, "evidence_ids": ids} for text, ids in sentences]
    return completion(json.dumps({"sentences": said, "searches": list(searches)}))


def texts(items):
    return [each["text"] for each in items]


def shown(model):
    """The evidence of each call to the answering model, by its text."""
    return [{e["text"]: e for e in p["evidence"]} for p in model.payloads if "evidence" in p]


async def test_each_sentence_is_verified_against_what_it_cites(site, account, model):
    await tell(account, model, BEES, HIVES, "Bees sting.", occurred_at="2026-03-01T09:00:00+01:00")
    model.answers("You keep bees.", BEES)
    model.answers("You have five hives.", HIVES)
    model.answers("You like honey.")
    model.answers("Your bees have three hives.", HIVES, BEES)
    model.doubts("You have five hives.")

    response = await ask(account, "How many hives do my bees have?")

    assert (response["answered"], response["mode"]) == (True, "generated")
    assert response["answer"] == "You keep bees. Your bees have three hives."
    assert texts(response["citations"]) == [BEES, HIVES]
    assert [each["citation_indexes"] for each in response["sentences"]] == [[0], [1, 0]]
    assert all(each["source_message_ids"] == [each["id"]] for each in response["citations"])
    assert "did not confirm 2" in response["warnings"][-1]
    _, verified = model.payloads
    assert [claim["source_ids"] for claim in verified["claims"]] == [["m1"], ["m2"], ["m2", "m1"]]
    assert texts(verified["messages"]) == [BEES, HIVES]
    speaker = {"speaker": "orla", "name": "Orla", "role": "user", "at": "2026-03-01T09:00:00+01:00"}
    assert verified["messages"][0].items() >= speaker.items()
    assert not [body for body in model.chats if "hives" in body["messages"][0]["content"]]
    assert await site.count("ingest.messages WHERE account_id = $1", account.id) == 3
    usage = "SELECT role, prompt_version FROM ledger.daily_usage WHERE account_id = $1"
    assert {("ingest_extractor", "ask-1"), ("verifier", "verify-answer-1")} <= {
        *await site.rows(usage, account.id)
    }


async def test_with_no_sentence_or_none_confirmed_it_is_not_answered(account, model):
    await tell(account, model, BEES)

    unknown = await ask(account, "What are my bees called?")
    assert model.verified == []
    model.replies(step(("They are called Buzz.", ["e1"]), ("You said so.", ["e9"])))
    model.doubts("They are called Buzz.")
    unconfirmed = await ask(account, "What are my bees called?")

    assert model.verified == [["They are called Buzz."]]
    for response in (unknown, unconfirmed):
        assert (response["answered"], response["citations"]) == (False, [])
        assert response["answer"].startswith("Memory does not hold an answer")


async def test_a_further_search_stays_within_the_reader_the_filter_and_the_time(account, model):
    early, late = {"occurred_at": "2026-01-01"}, {"occurred_at": "2026-06-01"}
    await tell(account, model, "My sister is Mira.", "Mira sails dinghies.", tags=["a"], **early)
    await tell(account, model, "Mira sails yachts.", **early)
    await tell(account, model, "Mira sails catamarans.", tags=["a"], **late)
    await tell(account, model, "Mira sails badly.", peer="bram", tags=["a"], **early)
    model.replies(step(searches=[{"query": "sails", "as_of": "2026-12-01"}]))
    model.answers("Your sister sails dinghies.", "My sister is Mira.", "Mira sails dinghies.")

    response = await ask(account, "Sister?", filter={"tags": ["a"]}, as_of="2026-03-01")

    assert response["answer"] == "Your sister sails dinghies."
    assert {*shown(model)[1]} == {"My sister is Mira.", "Mira sails dinghies."}


async def test_a_model_that_only_searches_is_stopped(account, model):
    await tell(account, model, BEES)

    def search_on(body):
        number = len(model.chats)
        return step(searches=[{"query": f"bees {number} {n}", "as_of": "soon"} for n in range(9)])

    model.on_chat = search_on
    response = await ask(account, "bees")

    assert not response["answered"]
    rounds = [(len(each["searched"]), each["can_search"]) for each in model.payloads]
    assert rounds == [(0, True), (3, True), (6, False)]


async def test_evidence_says_who_spoke_and_what_was_replaced(site, account, model):
    model.claims("I live in Denver.", "Orla lives in Denver.")
    model.claims("I live in Austin now.", "Orla lives in Austin.")
    model.replaces("Orla lives in Austin.", "Orla lives in Denver.")
    await tell(account, model, "I live in Denver.", occurred_at="2026-01-01")
    await tell(account, model, "I live in Austin now.", occurred_at="2026-06-01")
    await account.say("You could live in Rome.", "", role="assistant", **HOME)
    await account.remember("Orla may live abroad.", "orla", by_assistant=True)
    await tell(account, model, "where do I live")
    await site.settle()
    model.replies(step(searches=[{"query": "live", "as_of": "2026-02-01"}]))

    await ask(account, "Where do I live?")

    now, with_past = shown(model)
    assert "where do I live" not in now
    assert "Orla lives in Denver." not in now
    assert now["Orla lives in Austin."]["about"] == "orla"
    assert now["You could live in Rome."]["role"] == "assistant"
    note = now["Orla may live abroad."]
    assert (note["type"], note["role"], note["speaker"]) == ("note", "assistant", None)
    assert with_past["I live in Denver."]["marks"] == [
        "replaced or contradicted by a later statement"
    ]
    assert with_past["Orla lives in Denver."]["marks"] == [
        "replaced since",
        "held on 2026-02-01, and may have changed since",
    ]

    await account.admin.call("PUT", "models/ingest_extractor", provider="local")
    assert "Austin" in (await ask(account, "Where do I live?"))["answer"]
    assert "Denver" in (await ask(account, "Where do I live?", as_of="2026-02-01"))["answer"]
    profile = await ask(account, "what do you know about me")
    assert texts(profile["citations"]) == ["Orla lives in Austin."]


async def test_it_fits_a_small_context_and_the_budget(account, model):
    long = [f"Hive {n}: " + "the bees are calm and the frames are full. " * 17 for n in range(12)]
    await tell(account, model, *(each.strip() for each in long))
    small = {"provider": "openai", "model": "scripted", "context_tokens": 4096}
    await account.admin.call("PUT", "models/ingest_extractor", **small)

    def answer(body):
        if "evidence" in payload_of(body):
            return step(("The bees are calm.", ["e1", "e2"]), ("The frames are full.", ["e3"]))
        return None

    model.on_chat = answer
    whole, cut, fewer, none = [
        await ask(account, "Are the bees calm?", budget_chars=chars)
        for chars in (None, 700, 300, 50)
    ]

    assert 3 <= len(shown(model)[0]) < len(long)
    for body in model.chats:
        sent = "".join(message["content"] for message in body["messages"])
        assert estimate_tokens(sent) + body["max_tokens"] < 4096
    sizes = [
        (len(r["sentences"]), len(r["citations"]), r["truncated"]) for r in (whole, cut, fewer)
    ]
    assert sizes == [(2, 3, False), (2, 3, True), (1, 2, True)]
    for response, budget in ((cut, 700), (fewer, 300)):
        assert len("".join([response["answer"], *texts(response["citations"])])) <= budget
    assert (none["answered"], none["truncated"]) == (False, True)
    assert (await refusal(ask(account, "1 2 " * 2000))).field == "query"

    # The endpoint's real context may be smaller than its setting.
    too_long = "This model's maximum context length is 2048 tokens."
    model.chats.clear()
    model.on_chat = lambda body: answer(body) if model.chats[1:] else error(400, too_long)
    assert (await ask(account, "Are the bees calm?"))["answered"]
    assert len(shown(model)[1]) < len(shown(model)[0])


@pytest.mark.parametrize(
    ("failing", "reply", "calls", "cause"),
    [
        ("evidence", lambda: error(401, BEES), 1, "ingest_extractor model failed (credential)"),
        ("evidence", lambda: completion(BEES), 2, "(malformed_answer)"),
        ("claims", lambda: error(503, BEES), 2, "verifier model failed (provider_unavailable)"),
        ("claims", lambda: completion('{"claims":[]}'), 3, "verifier model failed (malformed"),
    ],
)
async def test_a_failing_model_is_an_error(account, model, failing, reply, calls, cause):
    await tell(account, model, BEES)
    model.answers("You keep bees.", BEES)
    model.on_chat = lambda body: reply() if failing in payload_of(body) else None

    refused = await refusal(ask(account, "Do I keep bees?"))

    assert (refused.status, len(model.chats)) == (503, calls)
    assert cause in refused.error
    assert "bees" not in refused.error


async def test_a_bad_request_an_open_circuit_or_a_spent_budget_makes_no_call(site, account, model):
    outsider = await account.with_key(("/team", "reader"))
    pinned = await account.with_key(("/", "reader"), peer_key="bram", pinned=True)
    assert (await refusal(ask(outsider, "bees"))).status == 403
    assert (await refusal(ask(pinned, "bees", "orla"))).status == 403
    assert (await refusal(ask(account, "bees", as_of="soon"))).field == "as_of"
    assert (await refusal(ask(account, " "))).field == "query"
    assert model.chats == []

    await ask(account, "bees")
    model.on_chat = lambda body: error(503)
    errors = [(await refusal(ask(account, "bees"))).error for _ in range(3)]
    await account.admin.call("PUT", "budget", daily_tokens=1)

    assert "(circuit_open)" in errors[-1]
    assert "(budget_spent)" in (await refusal(ask(account, "bees"))).error
    assert len(model.chats) == 3


@pytest.mark.parametrize("role", ["ingest_extractor", "verifier"])
async def test_without_a_model_it_quotes_or_declines_and_says_so(account, model, role):
    await tell(account, model, "my cat's name is Miso")
    await tell(account, model, "my dog's name is Rex", peer="bram")
    await account.admin.call("PUT", f"models/{role}", provider="local")

    cat, dog = [await ask(account, f"what's my {pet}'s name") for pet in ("cat", "dog")]

    assert (cat["answered"], cat["mode"], cat["sentences"]) == (True, "extractive", [])
    assert texts(cat["citations"]) == texts(dog["related"]) == ["my cat's name is Miso"]
    assert "Miso" in cat["answer"]
    assert (dog["answered"], dog["mode"], dog["citations"]) == (False, "extractive", [])
    assert all("No model is configured" in each["answer"] for each in (cat, dog))
    tight = await ask(account, "what's my cat's name", budget_chars=60)
    assert (tight["answered"], tight["truncated"]) == (False, True)
    assert model.chats == []


async def test_the_client_and_the_command(site, account, model):
    await tell(account, model, BEES, occurred_at="2026-03-01")
    model.answers("You keep bees.\x1b[2J", BEES)
    addresses = {f"{name}_address": address for name, address in site.addresses.items()}

    async with AsyncClient(account.url, account.key, scope_path="/home") as client:
        response = await client.ask("Do I keep bees?", peer_key="orla", filter={"role": "user"})
        assert not (await client.ask("Do I keep bees?", peer_key="bram")).answered
    ended = await memhouse(
        "ask", "Do I keep bees?", "--peer=orla", "--scope=/home", api_key=account.key, **addresses
    )

    (citation,) = response.citations
    assert (response.answered, citation.text, citation.peer_name) == (True, BEES, "Orla")
    assert ended.out.splitlines() == [
        "You keep bees.\\x1b[2J [1]",
        "",
        "[1]  orla: I keep bees.",
        f"     2026-03-01, message {citation.id}",
    ]


def benchmark_files(folder):
    said = {"speaker": "Ann", "dia_id": "D1:1", "text": BEES}
    chat = {
        "speaker_a": "Ann",
        "session_1_date_time": "1:00 pm on 8 May, 2023",
        "session_1": [said],
    }
    qa = [
        {"question": "Who keeps bees?", "answer": "Ann", "evidence": ["D1:1"], "category": 4},
        {"question": "Who sails?", "answer": "Bo", "evidence": ["D1:1"], "category": 4},
        {"question": "Which bees does Bo keep?", "evidence": ["D1:1"], "category": 5},
    ]
    (folder / "locomo.json").write_text(json.dumps([{"conversation": chat, "qa": qa}]))
    message = {"id": 0, "session": 1, "role": "user", "at": "2024-03-01T09:00:00Z", "text": BEES}
    questions = [
        {"kind": "abstention", "question": "Who sails?", "evidence": [], "rubric": ["None"]},
        {"kind": "summary", "question": "My bees?", "evidence": [0], "rubric": ["Ann", "honey"]},
    ]
    beam = [{"chat": 2, "messages": [message], "questions": questions}]
    (folder / "beam.json").write_text(json.dumps(beam))
    return answer_cases.read_locomo(folder / "locomo.json"), answer_cases.read_beam(
        folder / "beam.json"
    )


async def test_the_evaluation_judges_answers_and_counts_abstention_apart(
    site, account, model, tmp_path, monkeypatch
):
    locomo, beam = benchmark_files(tmp_path)
    chats = locomo + beam
    model.answers("Ann keeps bees.", BEES)

    def grade(body):
        if criteria := payload_of(body).get("criteria"):
            return completion(json.dumps({"met": ["Ann" in each for each in criteria]}))
        return None

    async def load(client, turns, unreadable):
        ids = await client.batch(turns)
        await site.settle()
        return ids

    model.on_chat = grade
    monkeypatch.setattr("benchmarks.chats.load", load)  # which would wait for the real refresh
    labels, transport = await load_chats(account, chats), Transport(2, 30)
    endpoint = Endpoint(ModelRole.VERIFIER, "openai", 8192, "scripted", model.url)
    scores = await answers.measure(account, chats, labels, Judge(ChatClient(transport), endpoint))
    await transport.close()

    values = {name: sorted(value for _, value in found) for name, found in scores.values.items()}
    assert values["LoCoMo", "Accuracy"] == values["LoCoMo", "Answerable, but declined"] == [0, 1]
    assert values["LoCoMo", "Unanswerable, and declined"] == [0]
    assert values["BEAM", "Accuracy"] == [0.5]
    assert values["BEAM", "Unanswerable, and declined"] == [1]
    assert "50.0% of 2" in answers.report(scores)
    assert "5 questions about 2 turns" in answers.plan(chats, has_model=True)
    (few,) = answer_cases.limited(locomo + locomo, 2)
    assert [each.category for each in few.questions] == ["single-hop", "abstention"]
