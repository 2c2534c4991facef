"""Which connection the pool lends, and that no failure costs it one of its places."""

import asyncio

import pytest

from memhouse.errors import Unavailable
from memhouse_store import pool as pool_module
from memhouse_store.database import Store
from memhouse_store.pool import open_pool
from tests.support.waiting import eventually


@pytest.fixture
async def pool(site):
    opened = await open_pool(site.settings["database_url"], 2)
    yield opened
    opened.terminate()


async def backend(pool, wait_seconds=None):
    async with pool.acquire(wait_seconds) as connection:
        return await connection.fetchval("SELECT pg_backend_pid()")


async def test_the_oldest_connection_is_lent_so_that_the_others_expire(pool, monkeypatch):
    monkeypatch.setattr(pool_module, "IDLE_SECONDS", 0.1)
    oldest, newer = await pool.take(None), await pool.take(None)
    pool.give_back(oldest)
    pool.give_back(newer)

    async with pool.acquire() as lent:
        assert lent is oldest
        await eventually(newer.is_closed)
        assert not oldest.is_closed()
    await eventually(oldest.is_closed)


async def test_a_full_pool_serves_in_order_those_who_still_wait(pool):
    async with pool.acquire():
        async with pool.acquire() as freed:
            with pytest.raises(TimeoutError):
                await backend(pool, 0.01)
            gone, *waiting = (asyncio.create_task(backend(pool)) for _ in range(3))
            await asyncio.sleep(0)
        gone.cancel()  # just as its turn has come

        assert await backend(pool) == freed.get_server_pid()
        assert [each.result() for each in waiting] == [freed.get_server_pid()] * 2


async def test_a_cancelled_statement_and_a_lost_connection_are_replaced(site, pool):
    async def sleep():
        async with asyncio.timeout(None) as limit, pool.acquire() as connection:
            limit.reschedule(0)
            await connection.execute("SELECT pg_sleep(0.1)")

    for _ in range(3):
        with pytest.raises(TimeoutError):
            await sleep()
        assert pool.get_size() == 0
    lost = await backend(pool)
    await site.value("SELECT pg_terminate_backend($1)", lost)
    await eventually(lambda: pool.get_size() == 0)

    assert await backend(pool) != lost


async def test_closing_waits_for_what_is_lent(pool):
    async with pool.acquire() as connection:
        closing = asyncio.create_task(pool.close())
        assert await connection.fetchval("SELECT 1") == 1
        with pytest.raises(ConnectionError):
            await backend(pool)
    await closing

    assert connection.is_closed()


async def test_work_that_outlives_the_pool_meets_an_outage():
    """As a query's slow embedding does, when it records its usage after the process has stopped."""
    closed = await open_pool("postgresql://127.0.0.1:0/unused", 1)
    await closed.close()

    with pytest.raises(Unavailable):
        async with Store(closed, "projection", print).unit_of_work(None):
            pass
