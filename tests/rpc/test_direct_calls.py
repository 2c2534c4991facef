"""A call within one process is answered as it is over gRPC."""

from dataclasses import replace

import pytest

from tests.support.client import refusal


@pytest.fixture(params=[True, False], ids=["direct", "grpc"])
async def account(request, site):
    await site.start(direct_calls=request.param, rate_limit=0.001, rate_burst=20)
    return await site.account()


async def test_a_message_becomes_a_fact(site, account, model):
    model.claims("I keep bees.", "Orla keeps bees.")

    await account.say("I keep bees.")
    await site.settle()

    assert "Orla keeps bees." in await account.found("bees")


async def test_every_check_is_made(site, account):
    async def code_of(call):
        return (await refusal(call)).code

    stranger = replace(account, key="mh_unknown")
    assert await code_of(stranger.say("Hello")) == "unauthenticated"
    assert await code_of(account.call("GET", "operations/lanes")) == "permission_denied"
    assert await code_of(account.say("Hello", occurred_at="noon")) == "invalid_argument"
    await site.break_writes("ingest.messages")
    failed = await refusal(account.say("A secret"))
    assert (failed.status, "secret" in failed.error) == (500, False)
    assert [await code_of(account.say("Hello")) for _ in range(20)][-1] == "rate_limited"
