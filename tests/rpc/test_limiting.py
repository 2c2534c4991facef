"""Rate limits and overload."""

import asyncio
from dataclasses import replace

import pytest

from memhouse import AsyncClient
from memhouse.errors import Overloaded, RateLimited
from memhouse_rpc.throttling import RateLimit
from tests.support.client import refusal, turn
from tests.support.commands import memhouse
from tests.support.waiting import eventually


def test_a_bucket_gives_its_burst_and_then_its_rate():
    now = 0
    limit = RateLimit(0.25, 3, lambda: now)
    for _ in range(3):
        limit.consume("one")

    for now, retry_after in ((0, 4), (2.5, 2)):  # noqa: B007 (the clock reads it)
        with pytest.raises(RateLimited) as refused:
            limit.consume("one")
        assert refused.value.retry_after == retry_after
    now = 4
    limit.consume("one")
    with pytest.raises(RateLimited):
        limit.consume("one")
    limit.consume("another")


async def test_a_bucket_repays_what_other_replicas_let_through_before_it_heard():
    now = 100
    here, there = (RateLimit(1, 3, lambda: now) for _ in range(2))
    for _ in range(3):
        here.consume("one")
        there.consume("one")

    for actor, calls in (await there.unreported_calls()).items():
        here.charge(actor, calls)
    here.charge("long ago", 30, seconds_ago=60)

    with pytest.raises(RateLimited) as refused:
        here.consume("one")
    assert refused.value.retry_after == 4
    here.consume("long ago")
    assert await here.unreported_calls() == {"one": 3, "long ago": 1}


async def test_a_rate_limit_holds_across_replicas(site, monkeypatch):
    charges, charge = [], RateLimit.charge
    monkeypatch.setattr(RateLimit, "charge", lambda *it: (charge(*it), charges.append(it[2])))
    limit = {"lanes": (), "rate_limit": 0.001, "rate_burst": 3}
    await site.start(**limit)
    second = await site.start(["gateway", "ingest"], **limit)
    here = await site.account(shared=())
    there = replace(here, url=second.url)

    await here.say("One")
    await here.say("Two")
    await eventually(lambda: sum(charges) == 3)  # with the operator's call
    await there.say("Three")
    await eventually(lambda: sum(charges) == 4)

    for replica in (here, there):
        assert (await refusal(replica.say("Four"))).status == 429
    assert await there.admin.say("Another credential has its own bucket.")


async def test_a_credential_past_its_rate_gets_429_and_holds_up_nobody_else(site):
    await site.start(rate_limit=0.001, rate_burst=2)
    account = await site.account()
    await account.say("Hello")
    await account.upload("Its steps spend nothing more.")

    headers = {"Authorization": f"Bearer {account.key}"}
    async with site.http.post(
        f"{site.url}/api/v1/ingest", json=turn("3"), headers=headers
    ) as third:
        assert (third.status, (await third.json())["code"]) == (429, "rate_limited")
        assert 0 < int(third.headers["Retry-After"]) <= 1000
    async with AsyncClient(site.addresses, account.key) as by_grpc:
        with pytest.raises(RateLimited):
            await by_grpc.search("Hello")

    await account.admin.say("Hello")
    await site.settle()
    assert await site.count("ingest.messages WHERE extracted_at IS NOT NULL") == 2
    assert await site.count("ingest.versions WHERE state = 'current'") == 1


@pytest.mark.parametrize("by_grpc", [False, True])
async def test_calls_past_the_bound_are_refused_while_those_within_it_still_wait(site, by_grpc):
    """The gateway and the service each count their own calls, so each is filled on its own."""
    await site.start(lanes=(), max_calls=8)
    account = await site.account()
    client = AsyncClient(site.addresses if by_grpc else site.url, account.key, retry_seconds=0)
    await site.stack.enter_async_context(client)
    async with site.pool.acquire() as blocker, blocker.transaction():
        await blocker.execute("LOCK ledger.audit_heads")
        calls = {asyncio.create_task(client.ingest("Hello", session_id="s1")) for _ in range(20)}
        while len(calls) > 4:
            ended, calls = await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
            assert {type(call.exception()) for call in ended} == {Overloaded}
        assert await account.knowledge() == []
        calls.add(asyncio.create_task(account.admin.say("Another credential has room.")))
        if not by_grpc:
            refused = await refusal(account.say("One too many."))
            assert (refused.status, refused.code) == (503, "overloaded")

    await asyncio.gather(*calls)
    assert await site.count("ingest.messages") == 5
    assert await account.say("There is room again.")


async def test_a_refused_upload_always_says_why(site):
    await site.start(lanes=(), rate_limit=0.001, rate_burst=1)
    account = await site.account()
    await account.upload("The only one.")

    codes = {(await refusal(account.upload("x" * 4 ** (n % 10)))).code for n in range(100)}

    assert codes == {"rate_limited"}


async def test_a_command_waits_out_a_rate_limit(site, tmp_path):
    await site.start(rate_limit=2, rate_burst=1)
    settings = {
        "document_address": site.addresses["document"],
        "api_key": (await site.account()).key,
    }
    (folder := tmp_path / "files").mkdir()
    for name in "abc":
        (folder / f"{name}.md").write_text(f"File {name}.")

    ended = await memhouse("add", str(folder), **settings)

    assert (ended.code, ended.out.count("completed")) == (0, 3), ended.err
