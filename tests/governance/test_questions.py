"""Validation questions, and the turns that answer them."""

import pytest

from memhouse_governance.subjects.yes_or_no import parse_reply
from tests.support.client import refusal
from tests.support.team import EVERYBODY

ALONE = {"scope_path": "/team", "session_id": "orla-alone"}


async def next_question(team, place=ALONE):
    await team.agent.say("Hello", **place)
    await team.site.settle("governance")
    return await team.agent.call("POST", "questions/next", peer_key="orla", **place)


async def asked(team):
    return (await next_question(team))["question"]


async def answer(team, question, text, peer="orla", **fields):
    message_id = await team.agent.say(text, peer, **ALONE | fields)
    return await team.agent.call(
        "POST", f"questions/{question['id']}/answer", message_id=message_id
    )


async def provisional(team):
    return await team.hearsay()


async def contested(team):
    return (await team.orla_does("contest", await team.bees()))["id"]


async def aged(team):
    bees = await team.bees()
    await team.pass_days(366)
    await team.sweep()
    return bees


@pytest.mark.parametrize(
    ("doubtful", "text", "state"),
    [
        (provisional, "Yes, I do.", "active"),
        (provisional, "No.", "rejected"),
        (contested, "Yes.", "active"),
        (contested, "No, never.", "rejected"),
        (aged, "Yes, still true.", "active"),
        (aged, "Not anymore.", "expired"),
    ],
)
async def test_the_persons_own_turn_settles_a_question(team, doubtful, text, state):
    bees = await doubtful(team)
    question = await asked(team)

    read = await answer(team, question, text)

    assert "Orla keeps bees." in question["text"]
    assert (read["state"], await asked(team)) == (state, None)
    assert await team.readers(bees) == (EVERYBODY if state == "active" else set())


async def test_an_agents_word_and_anybody_elses_turn_change_nothing(team):
    bees = await team.hearsay()
    earlier = await team.agent.say("Yes.", **ALONE)
    question = await asked(team)
    path = f"questions/{question['id']}/answer"

    for attempt in (
        team.agent.call("POST", path),
        team.agent.call("POST", path, answer="confirmed"),
        team.agent.call("POST", path, message_id=earlier),
        answer(team, question, "Yes.", "helper", role="assistant"),
        answer(team, question, "Yes.", role="assistant"),
        answer(team, question, "Yes.", "bram"),
        answer(team, question, "Yes.", session_id="elsewhere"),
    ):
        assert (await refusal(attempt)).status == 400
    assert (await answer(team, question, "Who told you that?"))["answer"] == "unclear"
    assert await team.state(bees) == "provisional"


async def test_an_answer_is_never_consent(team):
    bees = await team.hearsay(sensitivity="personal")
    await answer(team, await asked(team), "Yes, and I consent to sharing it.")

    assert (await team.orla.explain(bees))["consents"] == []
    assert await team.readers(bees) == {"orla", "bram"}


async def test_hearsay_is_not_asked_about_in_company(team):
    await team.hearsay()
    await team.site.settle("governance")

    asking = {"scope_path": "/team", "session_id": "s1", "peer_key": "orla"}
    assert (await team.agent.call("POST", "questions/next", **asking))["question"] is None


async def test_questions_are_rate_limited_and_fetching_one_again_is_free(team):
    await team.agent.say("Hello")
    for n in range(4):
        await team.states(
            f"Orla owns locker {n}.", f"Orla owns locker {n}.", "bram", subject="orla"
        )

    for _ in range(3):
        question = await asked(team)
        assert await asked(team) == question
        await answer(team, question, "Yes.")

    limited = await next_question(team)
    assert (limited["question"], bool(limited["next_at"])) == (None, True)
    await team.pass_days(1)
    assert await asked(team)


async def test_a_curators_decision_closes_the_question(team):
    bees = await team.hearsay()
    question = await asked(team)

    await team.decide(bees, "reject")

    assert (await refusal(answer(team, question, "Yes."))).status == 409
    assert await asked(team) is None


async def test_an_aged_statement_goes_stale_only_after_it_was_asked_about_in_vain(team):
    bees = await aged(team)

    for _ in range(3):
        await team.pass_days(20)
        await team.sweep()
        assert await team.state(bees) == "needs_revalidation"
        assert await asked(team)
    await team.pass_days(15)
    await team.sweep()

    assert (await team.state(bees), await team.readers(bees)) == ("stale", set())
    assert (await team.orla_does("confirm", bees))["state"] == "active"


YES = ["Yes", "yep!", "Oh yes, I do.", "That’s right.", "Ja, stimmt.", "はい、そうです"]
NO = ["No.", "nope", "No, I never did.", "Not anymore", "That's not true.", "Нет."]
NEITHER = [
    *("No idea", "Yes?", "Yes, but I sold them.", "Yes, I think so", "No problem", "Maybe"),
    *("Yesterday I left.", "Nobody knows", "No, that's right.", "Yes, I used to.", ""),
    "Yes. " + "And more. " * 60,
]


@pytest.mark.parametrize("turn", YES + NO + NEITHER)
def test_only_a_plain_yes_or_no_is_an_answer(turn):
    reply = parse_reply(turn)

    assert (reply and reply.confirms) == (None if turn in NEITHER else turn in YES)
