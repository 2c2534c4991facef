"""An Account's own models, its usage and its budget."""

import pytest

from tests.support.client import refusal
from tests.support.model import ScriptedModel, completion, error
from tests.support.waiting import eventually

ROLE = "models/ingest_extractor"


@pytest.fixture
async def own_endpoint(site, monkeypatch):
    """A second endpoint, which the operator allows."""
    monkeypatch.setenv("OWN_KEY", "the-accounts-key")
    async with ScriptedModel() as endpoint:
        host = endpoint.url.split("/")[2]
        await site.start(allowed_hosts=host, allowed_secrets="env:OWN_KEY")
        yield endpoint


async def test_a_role_is_the_accounts_own_and_its_secret_a_reference(site, own_endpoint, model):
    account, other = await site.account(), await site.account()
    chosen = {
        "provider": "openai",
        "model": "m",
        "base_url": own_endpoint.url,
        "api_key_ref": "env:OWN_KEY",
    }
    await account.admin.call("PUT", ROLE, **chosen)

    await account.extract("Mine")
    await other.extract("Theirs")

    assert ([body["model"] for body in own_endpoint.chats], own_endpoint.keys) == (
        ["m"],
        ["Bearer the-accounts-key"],
    )
    listed = await account.admin.call("GET", "models")
    assert listed["roles"] == [{"role": "ingest_extractor", **chosen, "context_tokens": None}]

    await account.admin.call("DELETE", ROLE)
    await account.extract("Mine again")
    assert (len(own_endpoint.chats), len(model.chats)) == (1, 2)


async def test_the_deployments_key_never_goes_to_an_accounts_url(site, own_endpoint):
    account = await site.account()
    await account.admin.call("PUT", ROLE, provider="openai", model="m", base_url=own_endpoint.url)

    await account.extract("A note")

    assert own_endpoint.keys == [None]


async def test_only_allowed_hosts_and_secrets_can_be_named(site, own_endpoint, model):
    admin = (await site.account()).admin

    for field, value in [
        ("base_url", model.url),
        ("base_url", own_endpoint.url.replace("//", "//user@")),
        ("api_key_ref", "env:MEMHOUSE_SIGNING_KEY"),
        ("api_key_ref", "sk-a-real-key"),
    ]:
        fields = {"provider": "openai", "model": "m", "base_url": own_endpoint.url, field: value}
        refused = await refusal(admin.call("PUT", ROLE, **fields))
        assert (refused.status, refused.field) == (400, field)
        assert value not in refused.error


async def test_usage_counts_calls_repairs_and_failures(site, account, model):
    model.replies(error(503), completion("Not JSON"))
    await account.say("A note")
    await site.settle("ingest")

    usage = (await account.admin.call("GET", "usage"))["usage"]

    [row] = [row for row in usage if row["role"] == "ingest_extractor"]
    assert row | {"day": ""} == {
        "day": "",
        "role": "ingest_extractor",
        "provider": "openai",
        "model": "scripted",
        "prompt_version": "extract-17",
        "calls": 3,
        "repairs": 1,
        "failures": 1,
        "input_tokens": 200,
        "output_tokens": 40,
    }
    assert (await refusal(account.call("GET", "usage"))).status == 403


async def test_work_past_the_budget_waits_until_it_is_raised(site, account, model):
    await account.admin.call("PUT", "budget", daily_tokens=100)
    await account.extract("First")

    status = await account.set_back(await account.say("Second"))

    assert (status["status"], status["last_error_class"]) == ("pending", "budget_spent")
    assert (status["attempt_count"], len(model.chats)) == (0, 1)
    await account.admin.call("PUT", "budget")
    await site.settle("ingest")
    assert (await account.status(status["message_id"]))["status"] == "completed"


async def test_a_check_says_what_to_fix(account, model):
    model.on_chat = lambda body: error(401)

    extractor, verifier, _, embedder = (await account.admin.call("POST", "models/check"))["checks"]

    assert extractor["error_class"] == verifier["error_class"] == "credential"
    assert "MEMHOUSE_MODEL_API_KEY" in extractor["summary"]
    assert (embedder["error_class"], embedder["summary"]) == (None, "openai, hashed-words, 64 wide")


async def test_a_querys_usage_is_written_later_and_at_the_latest_by_a_stop(site):
    replica = await site.start(lanes=())
    account = await site.account()
    await account.search("bees")  # the first also measures the embedder
    await eventually(lambda: site.value("SELECT sum(calls) = 2 FROM ledger.daily_usage"))

    await account.search("goats")
    await replica.aclose()

    assert await site.model_calls() == 3
