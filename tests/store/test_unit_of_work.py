"""A unit of work rolls back by default, and refuses slow calls while it is open."""

from uuid import uuid4

import pytest
from asyncpg import InterfaceError

from memhouse.errors import Unavailable
from memhouse.projection.v1 import projection_pb2
from memhouse_rpc.channels import Channels
from memhouse_store import pool
from memhouse_store.audit import AuditEntry
from memhouse_store.connection_guard import ConnectionHeld
from memhouse_store.sql import Query, Statement


async def test_it_rolls_back_unless_committed(site):
    async with site.store("admin").unit_of_work(uuid4()) as uow:
        await uow.execute(Statement("INSERT INTO admin.accounts (name) VALUES ('a')"))

    assert await site.count("admin.accounts") == 0


async def test_what_is_sent_with_the_commit_arrives_unchanged(site):
    name = "\\'); SELECT 1 / 0; -- $1 \\1 :name é\\"

    async with site.store("admin").unit_of_work(uuid4()) as uow:
        uow.send_with_commit(Statement("INSERT INTO admin.accounts (name) VALUES (:n)"), n=name)
        await uow.commit()

    assert await site.value("SELECT name FROM admin.accounts") == name


async def test_it_cannot_reach_its_connection_once_it_has_ended(site):
    async with site.store("admin").unit_of_work(uuid4()) as ended:
        pass

    async with site.store("admin").unit_of_work(uuid4()):
        with pytest.raises(InterfaceError, match="has ended"):
            await ended.one(Query(int, "SELECT 1"))


async def test_it_refuses_a_grpc_call_and_a_second_connection(site):
    store = site.store("admin")

    async with store.unit_of_work(None):
        with pytest.raises(ConnectionHeld):
            await Channels({}).call(projection_pb2.SearchRequest(), object, "key")
        with pytest.raises(ConnectionHeld):
            await store.unit_of_work(None).__aenter__()


async def test_a_lost_connection_is_unavailable_and_the_next_one_works(site):
    store = site.store("admin")

    async def cut_off(uow):
        backend = await uow.one(Query(int, "SELECT pg_backend_pid()"))
        await site.value("SELECT pg_terminate_backend($1, 5000)", backend)

    async def go_on_after_the_cut():
        async with store.unit_of_work(None) as uow:
            await cut_off(uow)
            await uow.commit()

    with pytest.raises(Unavailable):
        await go_on_after_the_cut()
    async with store.unit_of_work(None) as uow:
        assert await uow.one(Query(int, "SELECT 1")) == 1


def test_an_audit_entry_refuses_prose():
    with pytest.raises(ValueError, match="own words"):
        AuditEntry("actor", "action", uuid4(), detail={"why": "I keep bees."}).detail_json()


async def test_a_connection_that_is_lost_while_it_is_set_up_is_unavailable_too(site, monkeypatch):
    monkeypatch.setattr(pool, "VECTORS_SCHEMA", "SELECT pg_terminate_backend(pg_backend_pid())")

    with pytest.raises(Unavailable):
        async with site.store("ingest").unit_of_work(None):
            pass


async def test_a_connection_whose_end_has_been_announced_is_lost(site):
    def told_so(uow):
        # What a pooler sends when it has lost its server, a moment before it closes.
        fatal = b"SFATAL\0C08P01\0Mserver conn crashed?\0\0"
        uow._connection._protocol.data_received(b"E" + (len(fatal) + 4).to_bytes(4) + fatal)

    async def write():
        async with site.store("ingest").unit_of_work(None) as uow:
            told_so(uow)
            await uow.commit()

    async with site.store("ingest").unit_of_work(None) as uow:
        told_so(uow)  # its reads are done, so they stand
    with pytest.raises(Unavailable):
        await write()


async def test_transactions_are_read_committed_whatever_the_servers_default(site):
    database = await site.value("SELECT current_database()")
    await site.pool.execute(
        f"ALTER DATABASE {database} SET default_transaction_isolation = 'repeatable read'"
    )
    store, account_id = site.store("admin"), uuid4()
    level = "current_setting('transaction_isolation')"
    insert = "INSERT INTO admin.accounts (name) VALUES ('a') RETURNING name"

    async with store.unit_of_work(None) as uow:
        assert await uow.one(Query(str, f"SELECT {level}")) == "read committed"
    assert await store.call(None, Query(str, f"SELECT {level}")) == ["read committed"]
    await store.call(account_id, Query(str, insert))
    assert await site.count("admin.accounts") == 1
