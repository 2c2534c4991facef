"""Which writes share a transaction, and that none suffers from it."""

import asyncio
from uuid import uuid4

import pytest
from asyncpg import DeadlockDetectedError

from memhouse.errors import Unavailable
from memhouse_store.group_commit import GroupCommit

ACCOUNT = uuid4()


class Writes:
    """Four items fill a group. "slow" waits to be released, and an exception is raised."""

    def __init__(self):
        self.groups, self.begun, self.released = [], asyncio.Event(), asyncio.Event()
        self.commits = GroupCommit(self._write, lambda _: 0.25)

    async def _write(self, account_id, items):
        self.groups.append((account_id, *items))
        self.begun.set()
        if "slow" in items:
            await self.released.wait()
        for error in (item for item in items if isinstance(item, Exception)):
            raise error
        return [item * 2 for item in items]

    def all_of(self, items):
        waiting = (self.commits.submit(ACCOUNT, item) for item in items)
        return asyncio.gather(*waiting, return_exceptions=True)


@pytest.fixture
def writes():
    return Writes()


async def test_a_group_holds_one_accounts_items_until_it_is_full(writes):
    elsewhere = writes.commits.submit(other := uuid4(), 9)

    assert await writes.all_of(range(6)) == [0, 2, 4, 6, 8, 10]

    assert await elsewhere == 18
    assert set(writes.groups) == {(other, 9), (ACCOUNT, 0, 1, 2, 3), (ACCOUNT, 4, 5)}


async def test_a_bad_item_fails_alone(writes):
    assert await writes.all_of([1, bad := ValueError(), 2, 3]) == [2, bad, 4, 6]


async def test_an_outage_fails_the_group_without_another_try(writes):
    assert await writes.all_of([1, outage := Unavailable("Down."), 2]) == [outage] * 3
    assert len(writes.groups) == 1


async def test_a_slow_commit_is_overtaken(writes):
    slow = writes.commits.submit(ACCOUNT, "slow")
    await writes.begun.wait()

    assert await writes.all_of([1]) == [2]

    writes.released.set()
    assert await slow == "slowslow"


async def test_the_next_group_is_begun_before_the_last_one_is_answered(writes):
    slow = writes.commits.submit(ACCOUNT, "slow")
    await writes.begun.wait()
    following = writes.all_of([1, 2])

    writes.released.set()
    await slow

    assert writes.groups == [(ACCOUNT, "slow"), (ACCOUNT, 1, 2)]
    assert await following == [2, 4]


async def test_an_item_whose_caller_has_left_is_not_written(writes):
    writes.commits.submit(ACCOUNT, 1).cancel()

    assert await writes.all_of([2]) == [4]
    assert writes.groups == [(ACCOUNT, 2)]


async def test_a_deadlock_is_no_outage(writes):
    (deadlock := Unavailable("Try again.")).__cause__ = DeadlockDetectedError()

    assert await writes.all_of([1, deadlock]) == [2, deadlock]
