"""Ranking in one person's chats with an assistant: who spoke, and when."""

import pytest

from memhouse_projection.search.query_intent import intent_of
from tests.support.chats import padded, reply, said

PAIN = "My lower back hurts after a day at my desk."
ADVICE = "For lower back pain, try a lumbar pillow and a standing desk."


@pytest.fixture
def chat(site, local_account):
    async def chat(*turns):
        await local_account.batch(list(turns))
        await site.settle()
        return local_account

    return chat


async def test_the_persons_words_come_first_unless_the_assistants_are_asked_for(chat):
    account = await chat(said(PAIN), reply(padded(ADVICE, 0, 30)))

    async def first_role(query):
        return (await account.search(query))[0]["role"]

    assert await first_role("lower back pain") == "user"
    assert await first_role("do you remember what I said about my back?") == "user"
    assert await first_role("what did u recommend for my back") == "assistant"
    assert await first_role("What did you recommend?") == "assistant"


async def test_many_replies_do_not_crowd_out_the_person(chat):
    sourdough = "Feed the sourdough starter daily. A sourdough starter likes warmth."
    replies = [reply(f"{sourdough} Tip {n}.") for n in range(80)]
    account = await chat(said("I named my starter Gerald."), *replies)

    assert "I named my starter Gerald." in await account.found("sourdough starter", limit=4)


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("My monthly book budget is $35.", "raised the book budget to $50", "monthly book budget?"),
        (
            "I have 45 sources in my Zotero library.",
            "Zotero is up to 52 sources now.",
            "How many sources are in my Zotero library?",
        ),
        ("I live in Denver.", "I live in Austin now, moved last week!", "Where do I live?"),
    ],
)
async def test_the_later_of_two_values_comes_first(chat, old, new, query):
    account = await chat(said(new, "2024-06-01"), said(old), said("I like tea.", "2024-07-01"))

    found = await account.search(query)

    assert [each["text"] for each in found[:2]] == [new, old]
    assert found[0]["score"] >= found[1]["score"]
    assert (await account.found(query, as_of="2024-04-01"))[0] == old


async def test_a_later_question_is_not_taken_for_a_value(chat):
    account = await chat(said("I live in Denver."), said("where do I live?", "2024-06-01"))

    assert (await account.found("Where do I live?"))[0] == "I live in Denver."


@pytest.mark.parametrize("query", ["Summarise my garden project", "summarize our conversations"])
async def test_an_overview_is_spread_over_the_sessions(chat, query):
    first = [said(f"My garden project needs {n} raised beds.") for n in range(2, 14)]
    later = [said("I planted beans in the garden.", day) for day in ("2024-04-01", "2024-05-01")]
    account = await chat(*first, *later)

    found = await account.search(query, limit=6)

    assert {each["said_at"][:7] for each in found} == {"2024-03", "2024-04", "2024-05"}


@pytest.mark.parametrize(
    ("query", "intents"),
    [
        ("that recipe you gave me", {"wants_reply"}),
        ("your advice on sleep", {"wants_reply"}),
        ("what did the assistant say", {"wants_reply", "is_about_past"}),
        ("did you save my address", {"is_about_past"}),
        ("can you tell me where do i live", set()),
        ("can you remind me what my step goal is", set()),
        ("can you suggest a novel", {"is_request"}),
        ("in what order did i visit them", {"wants_overview", "is_about_past"}),
        ("what is the order number", set()),
        ("how many books have i read", {"asks_amount"}),
        ("which books have i read", {"is_about_past"}),
    ],
)
def test_a_querys_intent(query, intents):
    assert {name for name, holds in intent_of(query)._asdict().items() if holds} == intents
