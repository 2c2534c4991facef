"""What comes first: people, dates, neighbouring turns, and a fact beside its source."""

import pytest

from tests.support.client import turn

CHATTER = [
    "The printer on the second floor is jammed again.",
    "Lunch is at noon in the canteen.",
    "Please review the budget before the meeting.",
    "The train was late this morning.",
    "Our new logo looks much better in green.",
    "Somebody left an umbrella in the lobby.",
]


@pytest.fixture
async def say(site, local_account):
    """Each turn is in a group session of its own, with Orla, unless it names one."""

    async def say(*turns):
        said = [*map(turn, CHATTER), *turns]
        said = [
            each | {"session_id": f"own-{at}"} if each["session_id"] == "s1" else each
            for at, each in enumerate(said)
        ]
        joining = {each["session_id"] for each in said if each["peer_key"] != "orla"}
        early = "2001-01-01T00:00:00Z"
        joins = [turn("…", session_id=each, occurred_at=early) for each in joining]
        await local_account.batch([each | {"group": True} for each in (*joins, *said)])
        await site.settle()
        return local_account

    return say


async def test_the_person_named_comes_first(say):
    account = await say(
        turn("I play the cello.", "bram"),
        turn("I play the flute.", "cleo"),
        turn("Bram, I play the drums."),
    )

    assert (await account.found("What does Bram play?"))[0] == "I play the cello."
    assert (await account.found("what does cleo play"))[0] == "I play the flute."
    assert await account.found("What did Cleo say?") == ["I play the flute."]


async def test_the_date_named_comes_first(say):
    account = await say(
        turn("We hiked up the ridge.", occurred_at="2023-03-10T09:00:00Z"),
        turn("We hiked along the coast.", occurred_at="2023-08-14T09:00:00Z"),
        turn("Last month we hiked to the lake.", occurred_at="2024-06-25T09:00:00Z"),
    )

    for query, where in {
        "Where did we hike in March 2023?": "ridge",
        "hike on 14 August": "coast",
        "Where did we hike in May 2024?": "lake",
        "What happened on 2023-03-10?": "ridge",
    }.items():
        assert where in (await account.found(query))[0], query
    assert "coast" in (await account.found("hike yesterday", as_of="2023-08-15T12:00:00Z"))[0]


async def test_an_answer_is_found_by_its_question(say):
    account = await say(
        turn("What is the wifi password?", "bram", session_id="talk"),
        turn("It is tangerine42, all lower case.", session_id="talk"),
    )

    assert "It is tangerine42, all lower case." in (await account.found("wifi password"))[:2]


async def test_a_neighbour_is_held_to_as_of(say):
    account = await say(
        turn("What is the wifi password?", session_id="talk", occurred_at="2020-01-01T00:00:00Z"),
        turn("It is tangerine42.", session_id="talk", occurred_at="2020-01-03T00:00:00Z"),
    )

    assert await account.found("wifi password", as_of="2020-01-02") == [
        "What is the wifi password?"
    ]


async def test_a_name_leads_from_one_item_to_the_next(say):
    account = await say(
        turn("My dentist works at Brightwater."),
        turn("Brightwater has its address on Quay Street."),
        turn("Send the parcel to my old address."),
    )

    assert set(await account.found("my dentist's address", limit=2)) == {
        "My dentist works at Brightwater.",
        "Brightwater has its address on Quay Street.",
    }


async def test_a_fact_and_its_source_do_not_crowd_out_the_rest(say, model):
    pets = ["dog", "cat", "parrot", "rabbit", "hamster"]
    for pet in pets:
        model.claims(f"I have a pet {pet}.", f"Orla has a pet {pet}.")
    account = await say(*(turn(f"I have a pet {pet}.") for pet in pets))

    found = await account.search("What pets does Orla have?", limit=5)

    assert len({each["source_message_ids"][0] for each in found}) == 5
    assert len(await account.search("parrot", limit=2)) == 2


@pytest.mark.parametrize(
    "query", ["volcanic geology", "How do I tune a banjo?", "qzxv", "the", "???", "量子力学"]
)
async def test_an_unrelated_query_returns_nothing(say, query):
    assert await (await say()).found(query) == []


async def test_a_score_owes_nothing_to_what_its_reader_cannot_see(site, account):
    await account.batch([turn("The heron flew off."), *map(turn, CHATTER)])
    await site.settle()
    before = await account.search("heron budget meeting")
    herons = [f"A heron, number {n}" for n in range(30)]

    await (await site.account()).batch([turn(each) for each in herons])
    await account.batch([turn(each, "bram", session_id="his") for each in herons])
    await account.batch([turn(each, scope_path="/elsewhere") for each in herons])
    await site.settle()

    assert len(before) > 1
    assert await account.search("heron budget meeting") == before


async def test_an_unknown_id_finds_no_other(say):
    paid, overdue = "INV-3052 is paid.", "INV-2041 is overdue."
    account = await say(turn(paid), turn(overdue), turn("Write to ops@example.org."))

    for query in ("INV-9999", "Is INV-9999 paid?", "hr@example.org", "489b534e7224"):
        assert not {paid, overdue, "Write to ops@example.org."} & {*await account.found(query)}
    first, second, *_ = await account.search("Is INV-2041 paid?")
    assert first["text"] == overdue
    assert second["score"] < first["score"] * 0.7


async def test_a_shared_year_or_amount_or_surname_is_not_enough(say):
    account = await say(
        turn("I bought my bicycle in 2019."),
        turn("There are 100 chairs."),
        turn("I like long walks with my dog.", "mp", peer_name="Mark Price"),
    )

    assert await account.found("Does water boil at 100 degrees on Everest?") == []
    assert await account.found("Which novelist won the Booker prize of 2019?") == []
    assert await account.found("price") == []
    assert await account.found("Price") == ["I like long walks with my dog."]


async def test_a_query_for_a_time_lists_only_that_time(say):
    account = await say(
        turn("I adopted a beagle yesterday.", "may", occurred_at="2023-01-10T09:00:00Z"),
        turn("The roof is mended.", "bram", occurred_at="2023-05-20T09:00:00Z"),
    )

    assert await account.found("What did Bram say in March 2019?") == []
    assert await account.found("What did May say yesterday?") == []
    assert await account.found("what happened in May 2023") == ["The roof is mended."]
    assert await account.found("roof in December", as_of="9998-12-30") == ["The roof is mended."]


async def test_a_repeat_makes_no_way_for_a_far_weaker_match(say, model):
    model.claims("I will fly to Tokyo.", "Orla will fly to Tokyo.")
    account = await say(
        turn("I will fly to Tokyo."), turn("My sister has lived in Berlin for years.")
    )

    assert {*(await account.found("Tokyo"))[:2]} == {
        "I will fly to Tokyo.",
        "Orla will fly to Tokyo.",
    }
