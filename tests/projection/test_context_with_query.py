"""With a query, a context's budget goes to what bears on it, and to the reader's instructions."""

import pytest

from tests.support.chats import padded, reply, said
from tests.support.client import turn

METRIC = "pls always answer in metric"
VERSIONS = "Always give versions when I ask about libraries."
HOBBIES = [
    "chess",
    "knitting",
    "sailing",
    "pottery",
    "archery",
    "juggling",
    "baking",
    "cycling",
    "rowing",
    "fencing",
]


async def context(account, query, peer="orla", **fields):
    fields |= {"scope_path": "/team", "peer_key": peer, "query": query}
    return await account.call("POST", "context", **fields)


def texts(answer, card_type):
    return [e["text"] for c in answer["cards"] if c["type"] == card_type for e in c["entries"]]


async def test_it_has_the_profile_passages_and_documents_and_calls_no_chat_model(
    site, local_account, model
):
    model.claims("I am a nurse.", "Orla is a nurse.")
    advice = "Descale the espresso machine with citric acid."
    turns = [
        said("I am a nurse.", "2024-01-01"),
        said("my espresso tastes sour"),
        reply(padded(advice)),
    ]
    _, _, reply_id = await local_account.batch(turns)
    await local_account.add("The espresso machine's warranty lasts two years.", "manual.txt")
    await site.settle()
    calls = len(model.chats)

    answer = await context(local_account, "How do I descale my espresso machine?")

    assert texts(answer, "profile") == ["Orla is a nurse."]
    assert texts(answer, "documents") == ["The espresso machine's warranty lasts two years."]
    assert '- orla: "my espresso tastes sour" (said 2024-03-01;' in answer["text"]
    (line,) = (each for each in answer["text"].split("\n") if advice in each)
    assert line.startswith('- assistant: "…')
    assert reply_id in line
    assert len(model.chats) == calls


@pytest.mark.parametrize("budget", [0, 150, 600, 4000])
async def test_an_old_match_beats_newer_facts_within_any_budget(site, local_account, model, budget):
    for hobby in HOBBIES:
        model.claims(f"I like {hobby}.", f"Orla likes {hobby}.")
    newer = [said(f"I like {hobby}.", "2025-01-01") for hobby in HOBBIES]
    await local_account.batch([said(padded("My passport expires in June.")), *newer])
    await site.settle()

    answer = await context(local_account, "When does my passport expire?", budget_chars=budget)

    assert len(answer["text"]) <= budget
    assert ("expires in June" in answer["text"]) == (budget >= 600)


async def test_an_old_allergy_stays_in_the_core_of_the_profile(site, keyless_account):
    newer = [said(f"I own a {hobby} book.", "2026-01-01") for hobby in HOBBIES]
    await keyless_account.batch([said("I am allergic to peanuts.", "2019-01-01"), *newer])
    await site.settle()

    answer = await context(keyless_account, "Which book do I own?", budget_chars=1000)

    assert texts(answer, "profile")[0] == "Orla is allergic to peanuts."


async def test_a_match_that_is_on_the_profile_stands_with_the_other_matches(site, keyless_account):
    await keyless_account.batch([said("I keep bees."), said("I own a kiln.")])
    await site.settle()

    text = (await context(keyless_account, "What does Orla keep?"))["text"]

    assert "bees" in text.partition("## Relevant")[2]


async def test_the_question_itself_is_not_quoted(site, local_account):
    question = "Any tips for my marathon in April?"
    await local_account.batch([said("I am training for a marathon."), said(question, "2024-03-02")])
    await site.settle()

    assert texts(await context(local_account, question), "relevant") == [
        "I am training for a marathon."
    ]


async def test_old_instructions_reach_the_context_when_they_apply(site, keyless_account):
    others = [f"Always add a diagram when I ask about {hobby}." for hobby in HOBBIES]
    newer = [said(text, "2025-01-01") for text in (*others, *(f"I teach {h}." for h in HOBBIES))]
    await keyless_account.batch([said(METRIC, "2019-01-01"), said(VERSIONS, "2019-01-01"), *newer])
    await site.settle()

    answer = await context(keyless_account, "Which Python package parses dates?", budget_chars=1500)
    without_query = await context(keyless_account, None, budget_chars=20_000)

    for each in (answer, without_query):
        assert all(text in " ".join(texts(each, "instructions")) for text in (METRIC, "versions"))


async def test_nobody_is_given_another_persons_instructions_or_passages(site, keyless_account):
    await keyless_account.share("/team")
    await keyless_account.batch([turn(METRIC), turn("Hi", "bram"), said("My metric tape is lost.")])
    await site.settle()

    answer = await context(keyless_account, "Where is the lost tape?", "bram")

    assert texts(answer, "instructions") == []
    assert "My metric tape" not in answer["text"]


async def test_a_long_query_is_read_at_both_ends(site, local_account):
    await local_account.batch([said("My landlord is called Petra.")])
    await site.settle()

    answer = await context(local_account, padded("", 5000, 0) + " Who is my landlord?")

    assert "Petra" in answer["text"]
