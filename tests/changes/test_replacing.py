"""A person's later word replaces their earlier one, by the time that its message is completed."""

import asyncio

import pytest

from memhouse_governance.commit import message_commit
from tests.support.client import statements, turn
from tests.support.dreams import on
from tests.support.model import payload_of
from tests.support.waiting import eventually

# The rules know that a home has one value. Only a model can tell that these two hold apart.
DENVER, AUSTIN = "Orla lives in Denver.", "Orla lives in Austin."
NIGHTS, DAYS = "Orla has been rostered on nights.", "Orla has been rostered on days."
SAID = {
    DENVER: "I live in Denver.",
    AUSTIN: "I live in Austin.",
    NIGHTS: "They put me on nights.",
    DAYS: "They put me on days.",
}
PAIRS = pytest.mark.parametrize(("old", "new"), [(DENVER, AUSTIN), (NIGHTS, DAYS)])
JANUARY, FEBRUARY, MARCH = "2026-01-10", "2026-02-10", "2026-03-10"


@pytest.fixture(autouse=True)
def script(model):
    for statement, text in SAID.items():
        model.claims(text, statement, changes=True)
    model.replaces(DAYS, NIGHTS)
    model.confirms_replacements = True


def saying(statement, day, **fields):
    return turn(SAID[statement], **on(day), **fields)


async def say(account, statement, day, peer="orla", **fields):
    status = await account.extract(SAID[statement], peer, **on(day), **fields)
    assert status["status"] == "completed"
    return status


async def current(account, peer="orla"):
    return statements(await account.knowledge(peer))


async def held_on(account, day, query="Where does Orla live?"):
    return await account.found(query, "orla", types=["knowledge"], as_of=f"{day}T12:00:00Z")


@PAIRS
async def test_the_old_fact_is_left_only_in_the_past_and_in_its_marked_message(
    site, account, old, new
):
    await say(account, old, JANUARY, session_id="a")

    [fact] = (await say(account, new, MARCH, session_id="b"))["knowledge"]

    assert await current(account) == [new]
    context = await account.call("POST", "context", scope_path="/team", peer_key="orla")
    assert (new in context["text"], old in context["text"]) == (True, False)
    await site.settle()
    assert await held_on(account, FEBRUARY, old) == [old]
    found = await account.call(
        "POST", "search", scope_path="/team", peer_key="orla", query=SAID[old]
    )
    marks = {each["text"]: each["contradicted_by"] for each in found["candidates"]}
    assert (old in marks, marks[SAID[old]]) == (False, [fact["id"]])
    assert list(marks).index(new) < list(marks).index(SAID[old])


@PAIRS
async def test_later_is_by_when_it_was_said(site, account, old, new):
    await say(account, new, MARCH)

    await say(account, old, JANUARY)

    assert await current(account) == [new]
    await site.settle()
    assert await held_on(account, FEBRUARY, old) == [old]


@PAIRS
@pytest.mark.parametrize("first_to_commit", [0, 1])
async def test_messages_that_are_extracted_together_are_compared(
    site, account, model, old, new, first_to_commit
):
    released = asyncio.Event()
    last_text = SAID[(new, old)[first_to_commit]]

    async def hold_one(body):
        payload = payload_of(body)
        if "anchors" in payload:
            await eventually(lambda: sum("anchors" in each for each in model.payloads) == 2)
            if payload["messages"][-1]["text"] == last_text:
                await released.wait()

    model.on_chat = hold_one
    await account.batch([saying(old, JANUARY, session_id="a"), saying(new, MARCH, session_id="b")])
    await eventually(lambda: account.knowledge())
    released.set()
    await site.settle("ingest")

    assert await current(account) == [new]
    assert sum("anchors" in each for each in model.payloads) == 2


async def test_a_stale_message_costs_its_group_one_more_transaction(
    site, account, model, monkeypatch
):
    model.claims("I keep bees.", "Orla keeps bees.")
    all_extracted, arrivals, sizes = asyncio.Event(), [], []

    async def holding(committer, extraction, commit=message_commit.MessageCommitter.commit):
        if not extraction.request.proposals or extraction.request.proposals[0].statement != AUSTIN:
            arrivals.append(extraction)
            await all_extracted.wait()
        return await commit(committer, extraction)

    def counting(uow, group, scope_lock, lock=message_commit.lock_messages):
        sizes.append(len(group))
        return lock(uow, group, scope_lock)

    monkeypatch.setattr(message_commit.MessageCommitter, "commit", holding)
    others = [turn("Hello", f"user-{n}", session_id=f"s{n}") for n in range(7)]
    await account.batch([turn("I keep bees.", **on(JANUARY)), *others])
    await eventually(lambda: len(arrivals) == 8)
    await account.extract(SAID[AUSTIN], session_id="b", **on(MARCH))
    monkeypatch.setattr(message_commit, "lock_messages", counting)

    all_extracted.set()
    await site.settle("ingest")

    assert sizes == [8, 7, 1]
    assert sorted(await current(account)) == ["Orla keeps bees.", AUSTIN]


@PAIRS
@pytest.mark.parametrize("days", [(JANUARY, MARCH), (MARCH, MARCH)])
async def test_a_backfill_is_compared_with_itself(site, idle_account, old, new, days):
    await idle_account.batch([saying(old, days[0]), saying(new, days[1])], priority="backfill")

    await site.start(["extraction"])
    await site.settle("ingest")

    assert await current(idle_account) == [new]


async def test_a_value_that_arrives_last_takes_its_place_in_the_middle(site, account, model):
    model.claims("I live in Boise.", "Orla lives in Boise.")
    await say(account, DENVER, JANUARY)
    await say(account, AUSTIN, MARCH)

    await account.extract("I live in Boise.", **on(FEBRUARY))

    await site.settle()
    assert await current(account) == [AUSTIN]
    assert await held_on(account, "2026-01-20") == [DENVER]
    assert await held_on(account, "2026-02-20") == ["Orla lives in Boise."]


async def test_moving_back_brings_the_first_fact_back(account):
    for statement, day in [(DENVER, JANUARY), (AUSTIN, FEBRUARY), (DENVER, MARCH)]:
        await say(account, statement, day)

    assert await current(account) == [DENVER]


async def test_the_old_fact_comes_back_if_the_new_one_is_erased(site, account):
    await say(account, DENVER, JANUARY)
    status = await say(account, AUSTIN, MARCH)

    await account.admin.erase(message_id=status["message_id"])
    await site.settle()

    assert await current(account) == [DENVER]


async def test_a_replacement_that_the_verifier_refuses_drops_nothing(account, model):
    await say(account, NIGHTS, JANUARY)
    model.doubts(f'This, said on {JANUARY}, no longer holds or was a mistake: "{NIGHTS}"')

    await say(account, DAYS, MARCH)

    assert await current(account) == [DAYS, NIGHTS]
    assert len(model.chats) == 4  # the replacement shares the claim's call to the verifier


async def test_a_correction_in_the_first_person_is_quoted_and_can_be_replaced(account):
    [fact] = (await say(account, DENVER, JANUARY))["knowledge"]
    await account.correct(fact["id"], "I live in Boston")
    context = await account.call("POST", "context", scope_path="/team", peer_key="orla")
    assert '- in their own words: "I live in Boston"' in context["text"]

    await account.extract(SAID[AUSTIN])

    assert await current(account) == [AUSTIN]


async def test_the_rules_replacement_is_verified_beside_the_claim_and_not_after_it(account, model):
    await say(account, DENVER, JANUARY)
    model.claims("Home is Austin for me.", AUSTIN, changes=True)
    model.chats.clear()

    async def answer_only_when_both_are_asked(body):
        if "claims" in payload_of(body):
            await eventually(lambda: len(model.chats) == 3)

    model.on_chat = answer_only_when_both_are_asked
    await account.extract("Home is Austin for me.", **on(MARCH))

    assert (await current(account), len(model.chats)) == ([AUSTIN], 3)


async def test_a_late_message_is_replaced_by_an_update_that_is_no_longer_recent(
    site, account, model
):
    model.claims("I keep bees.", "Orla keeps bees.")
    model.claims("I no longer keep bees.", "Orla no longer keeps bees.")
    await account.extract("I no longer keep bees.", **on(FEBRUARY))
    boats = [f"I own boat {number}." for number in range(60)]
    for text in boats:
        model.claims(text, text.replace("I own", "Orla owns"))
    await account.extract(" ".join(boats), session_id="b", **on(MARCH))

    await account.extract("I keep bees.", session_id="c", **on(JANUARY))

    assert await site.rows(
        "SELECT state FROM governance.knowledge WHERE statement = 'Orla keeps bees.'"
    ) == [("superseded",)]


async def test_the_verifier_can_overrule_the_rules(account, model):
    model.confirms_replacements = False
    await say(account, DENVER, JANUARY)

    await say(account, AUSTIN, MARCH)

    assert await current(account) == [AUSTIN, DENVER]


@pytest.mark.parametrize(
    ("old", "new", "provider"), [(DENVER, AUSTIN, "local"), (NIGHTS, DAYS, "openai")]
)
async def test_dream_time_catches_up_on_stored_statements(site, account, model, old, new, provider):
    model.confirms_replacements = False
    model.doubts(f'This, said on {JANUARY}, no longer holds or was a mistake: "{old}"')
    await say(account, old, JANUARY)
    await say(account, new, MARCH)
    await site.pool.execute("UPDATE governance.knowledge SET update_cue = NULL")
    model.forget_doubts()
    model.confirms_replacements = True
    model.relates(new, "contradicts", old)
    chosen = {"model": "scripted"} if provider == "openai" else {}
    await account.admin.call("PUT", "models/dream_reasoner", provider=provider, **chosen)

    await account.admin.call("POST", "operations/dream", force=True)
    await site.settle()

    assert await current(account) == [new]


async def test_a_local_dream_reasoner_does_not_overrule_the_verifier(site, account, model):
    model.confirms_replacements = False
    await account.admin.call("PUT", "models/dream_reasoner", provider="local")
    await say(account, DENVER, JANUARY)
    await say(account, AUSTIN, MARCH)

    await account.admin.call("POST", "operations/dream", force=True)
    await site.settle()

    assert await current(account) == [AUSTIN, DENVER]


async def test_only_the_speakers_own_statements_are_shown_or_replaced(account, model):
    model.claims("Orla lives in Austin", AUSTIN, subject="orla")
    await say(account, DENVER, JANUARY, group=True)

    await account.extract("Orla lives in Austin", "bram", group=True, **on(MARCH))

    assert "known" not in model.payloads[1]
    assert DENVER in await current(account)


async def test_what_is_said_in_private_changes_nothing_for_a_group(account):
    home, group = (
        {"scope_path": "/home"},
        {"scope_path": "/home", "session_id": "friends", "group": True},
    )
    await account.extract("Hello", "bram", **group)
    await say(account, DENVER, JANUARY, **group)
    before = await account.knowledge("bram", **home)

    await say(account, AUSTIN, MARCH, **home, session_id="own", group=False)

    assert await account.knowledge("bram", **home) == before != []
    context = await account.call("POST", "context", **home, peer_key="orla")
    assert f"{DENVER} (contradicted by a later statement" in context["text"]


async def test_a_restatement_adds_a_source_and_no_statement(account, model):
    model.claims("Denver is home.", "Orla's home is Denver.")
    model.restates("Orla's home is Denver.", DENVER)
    await say(account, DENVER, JANUARY)

    [fact] = (await account.extract("Denver is home."))["knowledge"]

    assert (fact["statement"], len(fact["source_message_ids"])) == (DENVER, 2)
    assert await current(account) == [DENVER]


@pytest.mark.parametrize("is_doubted", [True, False])
async def test_a_statement_that_says_more_or_less_is_no_restatement(account, model, is_doubted):
    statement = (
        "Orla likes Denver." if is_doubted else "Orla has a flat in Denver near Cheesman Park."
    )
    model.claims("Cheesman Park", statement)
    model.restates(statement, DENVER)
    await say(account, DENVER, JANUARY)
    model.doubts(DENVER if is_doubted else "")

    await account.extract("Denver is lovely from my flat near Cheesman Park")

    assert await current(account) == sorted([DENVER, statement])


async def test_a_secret_is_not_sent_to_the_model_again(account, model):
    model.claims("My PIN is 4417.", "Orla's PIN is 4417.", sensitivity="restricted")
    await account.extract("My PIN is 4417.", session_id="a")

    await say(account, DENVER, MARCH, session_id="b")

    assert "4417" not in str(model.payloads[-1])


async def test_of_a_long_memory_the_nearest_statements_are_shown(site, account, model):
    await say(account, NIGHTS, JANUARY)
    boats = [f"I own boat {number}." for number in range(70)]
    for text in boats:
        model.claims(text, text.replace("I own", "Orla owns"))
    await account.extract(" ".join(boats), session_id="b", **on(FEBRUARY))
    await site.settle()

    await account.extract("I moved off nights, rostered anew. They put me on days.", session_id="c")

    shown = next(each for each in reversed(model.payloads) if "anchors" in each)["known"]
    assert len(shown) <= 20
    assert NIGHTS not in await current(account)
