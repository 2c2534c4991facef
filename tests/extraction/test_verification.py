"""A statement is stored only if it is verbatim, or if the verifier confirms it."""

import pytest

from tests.support.client import statements, turn
from tests.support.model import completion, error, payload_of
from tests.support.waiting import eventually

CYCLE, COMMUTES = "I cycle to the office.", "Orla commutes by bike."


@pytest.fixture(autouse=True)
def script(model):
    model.claims(CYCLE, COMMUTES)


def supports(status):
    return {each["statement"]: each["support"] for each in status["knowledge"]}


def to_the_verifier(model, reply):
    model.on_chat = lambda body: reply(body) if "claims" in payload_of(body) else None


async def test_a_verbatim_statement_costs_no_second_call(account, model):
    model.claims("I keep bees.", "Orla keeps bees.")

    assert supports(await account.extract("I keep bees.")) == {"Orla keeps bees.": "verbatim"}
    assert len(model.chats) == 1


async def test_the_verifier_sees_only_the_source_and_the_claim(site, account, model):
    status = await account.extract(CYCLE, occurred_at="2026-03-01T09:00:00+01:00")

    said = {"speaker": "orla", "name": "Orla", "role": "user", "at": "2026-03-01T09:00:00+01:00"}
    assert model.payloads[1:] == [
        {
            "messages": [{"id": "m1", **said, "text": CYCLE}],
            "claims": [{"claim_id": "c1", "statement": COMMUTES, "source_ids": ["m1"]}],
        }
    ]
    assert supports(status) == {COMMUTES: "verified"}
    usage = "SELECT model, prompt_version FROM ledger.daily_usage WHERE role = 'verifier'"
    assert await site.rows(usage) == [("scripted", "verify-2")]


async def test_one_call_judges_all_of_an_answers_claims(account, model):
    model.claims(CYCLE, "Orla cycles to the office.")
    model.claims(CYCLE, "Orla races bikes.")
    model.doubts("Orla races bikes.")

    status = await account.extract(CYCLE)

    assert model.verified == [[COMMUTES, "Orla races bikes."]]
    assert supports(status) == {COMMUTES: "verified", "Orla cycles to the office.": "verbatim"}
    assert status["refused"] == {"unsupported": 1}


async def test_words_that_may_be_play_are_verified_with_the_turn_that_set_it_up(account, model):
    model.claims("I take warfarin.", "Orla takes warfarin.")
    model.doubts("Orla takes warfarin.")
    await account.extract("let's roleplay, I'll be the patient")

    assert (await account.extract("I take warfarin."))["knowledge"] == []
    assert "roleplay" in model.payloads[-1]["messages"][0]["text"]


@pytest.mark.parametrize(
    ("said", "statement", "reason", "calls"),
    [
        ("my wife thinks I work too much", "Orla is divorced.", "unsupported", 2),
        ("I want the assistant to be brief", "Orla wants the assistant to be brief.", "machine", 1),
        ("Gerald is getting fired", "Gerald is getting fired in May 2031.", "unsupported_date", 2),
    ],
)
async def test_a_refused_claim_is_no_failure(account, model, said, statement, reason, calls):
    model.claims(said, statement, subject=None)
    model.doubts(statement)

    status = await account.extract(said)

    assert (status["status"], status["refused"]) == ("completed", {reason: 1})
    assert (status["attempt_count"], len(model.chats)) == (1, calls)


async def test_a_garbled_repair_does_not_fail_a_well_formed_answer(account, model):
    model.claims("I keep bees.", "Orla keeps 40 bees.")
    model.replies(completion, completion("Zzz"))

    status = await account.extract("I keep bees.")

    assert (status["status"], status["refused"]) == ("completed", {"unsupported_number": 1})
    assert len(model.chats) == 2


@pytest.mark.parametrize(
    "answer", ['{"claims": []}', '{"claims": [{"claim_id": "c1", "verdict": "maybe"}]}', "Yes."]
)
async def test_without_a_verdict_nothing_is_stored_and_nothing_is_dropped(
    site, account, model, answer
):
    model.claims(CYCLE, "Orla cycles to the office.")
    to_the_verifier(model, lambda body: completion(answer))

    message_id = await account.say(CYCLE)
    await site.settle("ingest")

    status = await account.status(message_id)
    assert (status["status"], status["last_error_class"]) == ("terminal", "malformed_answer")
    assert await site.count("governance.knowledge") == 0


async def test_an_outage_of_the_verifier_opens_its_circuit_and_only_delays(site, model):
    await site.start(model_circuit_failures=2, model_circuit_open_seconds=0.2)
    account = await site.account()
    to_the_verifier(model, lambda body: error(503))
    message_id = await account.say(CYCLE)

    async def is_open():
        await site.skip_delays()
        return await site.count("ledger.circuits WHERE role = 'verifier' AND open_until NOTNULL")

    await eventually(is_open)
    assert await site.count("governance.knowledge") == 0
    model.on_chat = lambda body: None
    await site.settle("ingest")
    assert supports(await account.status(message_id)) == {COMMUTES: "verified"}


async def test_the_verifier_waits_for_the_budget(account, model):
    await account.admin.call("PUT", "budget", daily_tokens=1)
    message_id = await account.say(CYCLE)

    async def waits():
        return (await account.status(message_id))["last_error_class"] == "budget_spent"

    await eventually(waits)
    assert model.verified == []


async def test_the_verifier_is_the_accounts_extractor_unless_it_has_its_own(account, model):
    async def verified_by(role, **choice):
        await account.admin.call("PUT", f"models/{role}", **choice)
        await account.extract(CYCLE)
        return model.chats[-1]["model"]

    assert await verified_by("ingest_extractor", provider="openai", model="large") == "large"
    assert await verified_by("verifier", provider="openai", model="small") == "small"


async def test_with_a_local_verifier_only_verbatim_statements_are_kept(account, model):
    model.claims(CYCLE, "Orla cycles to the office.")
    await account.admin.call("PUT", "models/verifier", provider="local")

    status = await account.extract(CYCLE)

    assert statements(status["knowledge"]) == ["Orla cycles to the office."]
    assert (status["refused"], model.verified) == ({"unsupported": 1}, [])


async def test_a_content_filter_costs_only_its_own_message(site, account, model):
    model.on_chat = lambda body: completion(None, "content_filter") if "gore" in str(body) else None
    model.claims("Postgres", "Orla uses Postgres.")
    question = turn("Which database?", "helper", role="assistant")

    filtered, _, *later = await account.batch(
        [turn("gore"), question, turn("Postgres"), turn(CYCLE)]
    )
    await site.settle("ingest")

    status = await account.status(filtered)
    assert (status["status"], status["last_error_class"]) == ("terminal", "refused")
    assert status["attempt_count"] == 1
    assert [supports(await account.status(each)) for each in later] == [
        {"Orla uses Postgres.": "verified"},
        {COMMUTES: "verified"},
    ]


async def test_a_content_filter_costs_only_its_own_section_of_a_document(account, model):
    model.on_chat = lambda body: completion(None, "content_filter")

    document = await account.add("The gore is kept in the cellar.")

    assert (document["status"], document["refused"]) == ("completed", {"content_filter": 1})
