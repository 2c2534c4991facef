"""Any error from release 0.1.0 is an outage, and one from today's code is not."""

from types import SimpleNamespace

import pytest

from memhouse.errors import MemhouseError, Unauthenticated
from memhouse_rpc import handler
from tests.support.client import Client, refusal


@pytest.mark.parametrize(
    ("is_outdated", "codes"),
    [(False, [MemhouseError.code, Unauthenticated.code]), (True, ["unavailable", "unavailable"])],
)
async def test_a_failure_inside_a_replica(site, monkeypatch, is_outdated, codes):
    await site.start(lanes=(), direct_calls=False)
    account = await site.account()
    unknown_token = Client(account.http, account.url, "a.b.c")
    await site.break_writes("ingest.messages")
    if is_outdated:
        monkeypatch.setattr(handler, "release_mark", SimpleNamespace(TRAILER=("other", "on")))

    assert [(await refusal(each.say("Hello"))).code for each in (account, unknown_token)] == codes
