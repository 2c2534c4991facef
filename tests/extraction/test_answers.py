"""The ways in which a model's answer goes wrong, and what each leads to."""

import json

import pytest
from aiohttp import web

from tests.support.client import statements
from tests.support.model import completion, error
from tests.support.waiting import eventually

BEES = "I keep bees."
FACT = ["Orla keeps bees."]


@pytest.fixture(autouse=True)
def script(model):
    model.claims(BEES, FACT[0])


async def ending(site, account, text=BEES):
    message_id = await account.say(text)
    await site.settle("ingest")
    return await account.status(message_id)


async def test_wrapped_json_needs_no_repair(account, model):
    text, fact = (
        "I start every build with `make kiln`.",
        "Orla starts every build with `make kiln`.",
    )
    model.claims(text, fact)
    wrappings = [
        lambda a: completion(f"```json\n{a}\n```\nThat is all."),
        lambda a: completion(f"Sure {{here}} it is: {a} Anything {{else}}?"),
        lambda a: completion(f'<think>Maybe {{"anchors": []}}.</think>\n{a}'),
        lambda a: completion(f'Maybe {{"anchors": []}}.</think>\ufeff{a}'),
        lambda a: completion(a, reasoning_content='{"anchors": []}'),
        lambda a: completion([{"type": "thinking"}, {"type": "text", "text": a}]),
    ]
    model.replies(*wrappings)

    for _ in wrappings:
        assert statements((await account.extract(text))["knowledge"]) == [fact]
    assert len(model.chats) == len(wrappings)


async def test_a_cut_off_answer_is_asked_for_again_with_a_higher_cap(account, model):
    text = "I own a canoe. I speak Basque."
    model.claims(text, "Orla owns a canoe.", span="I own a canoe")
    model.claims(text, "Orla speaks Basque.", span="I speak Basque")
    model.on_chat = lambda body: (
        completion(model.answer(body)[:300], "length") if body["max_tokens"] <= 4096 else None
    )

    status = await account.extract(text)

    assert statements(status["knowledge"]) == ["Orla owns a canoe.", "Orla speaks Basque."]


@pytest.mark.parametrize(
    ("reply", "error_class", "calls"),
    [
        (lambda a: completion(a, "length"), "truncated", 12),
        (lambda a: completion(a[:-3]), "malformed_answer", 12),
        (lambda a: completion('{"anchors": []}'), "malformed_answer", 12),
        (lambda a: completion('{"facts": ["Orla keeps bees."]}'), "malformed_answer", 12),
        (lambda a: completion(a.replace('"fact"', '"rumour"')), "invalid_answer", 9),
        (lambda a: completion(None), "empty_answer", 12),
        (lambda a: completion(a.replace("keeps bees.", "… … …")), "invalid_answer", 9),
    ],
)
async def test_an_answer_that_stays_unusable_ends_as_terminal(
    site, account, model, reply, error_class, calls
):
    model.replies(*[reply] * 20)

    status = await ending(site, account)

    assert (status["status"], status["last_error_class"]) == ("terminal", error_class)
    assert (status["attempt_count"], len(model.chats)) == (3, calls)
    assert await site.count("governance.knowledge") == 0


async def test_a_provider_that_garbles_every_answer_fails_no_run(site, account, model):
    model.on_chat = lambda body: completion("Zzz")
    message_id = await account.say(BEES)

    async def tried_often():
        await site.skip_delays()
        return (await account.status(message_id))["attempt_count"] > 4

    await eventually(tried_often)
    assert (await account.status(message_id))["last_error_class"] == "provider_garbling"
    model.on_chat = lambda body: None
    await site.settle()
    assert statements((await account.status(message_id))["knowledge"]) == FACT


async def test_null_content_is_a_failure_and_not_an_empty_answer(site, account, model):
    model.replies(completion(None))

    assert statements((await account.extract(BEES))["knowledge"]) == FACT
    assert await site.rows(
        """SELECT error_class, repair, calls FROM ledger.daily_usage
           WHERE role = 'ingest_extractor' ORDER BY last_at"""
    ) == [("empty_answer", False, 1), (None, True, 1)]


async def test_a_repair_is_told_what_was_wrong(account, model):
    model.replies(lambda a: completion(a.replace("Orla keeps", "I keep")))

    status = await account.extract(BEES)

    [problem] = model.payloads[1]["repair"][0]["problems"]
    assert problem["statement"] == BEES
    assert "third person" in problem["advice"]
    assert (statements(status["knowledge"]), status["attempt_count"]) == (FACT, 1)


async def test_a_mixed_answer_keeps_its_valid_candidates_after_one_repair(account, model):
    model.claims(BEES, "Orla keeps 40 bees.")

    status = await account.extract(BEES)

    assert (statements(status["knowledge"]), status["refused"]) == (FACT, {"unsupported_number": 1})
    assert len(model.chats) == 2


async def test_a_repair_that_rewords_an_accepted_claim_does_not_double_it(account, model):
    model.claims(BEES, "Orla keeps 40 bees.")
    model.replies(completion, lambda a: completion(a.replace("keeps bees", "is keeping bees")))

    assert statements((await account.extract(BEES))["knowledge"]) == FACT


async def test_broken_unicode_spoils_only_its_own_candidate(account, model):
    model.claims(BEES, "Orla keeps \ud83d\0 wasps.")

    def with_stray_bytes(body):
        choice = {"message": {"content": "STRAY" + model.answer(body)}, "finish_reason": "stop"}
        return web.Response(
            body=json.dumps({"choices": [choice]}).encode().replace(b"STRAY", b"\xff")
        )

    model.on_chat = with_stray_bytes

    assert statements((await account.extract(BEES))["knowledge"]) == FACT


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("parameter", ["temperature", "max_tokens", "response_format"])
async def test_a_refused_parameter_is_dropped_or_renamed_for_good(
    site, account, model, parameter, named
):
    complaint = f"Unsupported parameter: '{parameter}'" if named else "Bad request"
    model.on_chat = lambda body: error(400, complaint) if parameter in body else None

    assert statements((await account.extract(BEES))["knowledge"]) == FACT
    learning = len(model.chats)
    await account.extract(BEES)

    assert len(model.chats) == learning + 1
    assert {"max_tokens", "max_completion_tokens"} & model.chats[-1].keys()
    assert await site.count("ledger.circuits") == 0


async def test_the_schema_is_strict_at_every_level(account, model):
    await account.extract(BEES)

    def objects(schema):
        if schema["type"] == "object":
            yield schema
        for inner in filter(None, [schema.get("items"), *schema.get("properties", {}).values()]):
            yield from objects(inner)

    wanted = model.chats[0]["response_format"]["json_schema"]
    found = list(objects(wanted["schema"]))
    assert wanted["strict"]
    assert [(o["additionalProperties"], o["required"]) for o in found] == [
        (False, list(o["properties"])) for o in found
    ]
    assert found[2]["properties"]["relevant_from"] == {"type": ["string", "null"]}
