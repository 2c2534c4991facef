"""A disk that is nearly full. Only its report of free space is made up."""

import asyncio
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from prometheus_client import REGISTRY

from memhouse import AsyncClient
from memhouse.errors import StorageFull
from memhouse.wire.catalogue import BY_NAME
from memhouse_cli.commands.deployment.doctor_checks import run_checks
from memhouse_deploy.disk_space import waiting_for_room
from memhouse_deploy.embedded.ballast import adjust_ballast
from memhouse_deploy.embedded.child import Child
from memhouse_deploy.embedded.postgres import wal_limits
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_jobs.kinds import JobKind
from memhouse_rpc.disk_guard import BOTH, DATABASE, DISKS_BY_RPC, MIB, DiskGuard
from memhouse_workers.job_failures import Snooze
from tests.support.client import refusal, statements, turn
from tests.support.waiting import eventually


@pytest.fixture
def disk(monkeypatch):
    """What every disk reports of itself."""
    usage = SimpleNamespace(total=400 * MIB, free=300 * MIB)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    return usage


async def test_writes_stop_while_reads_and_erasure_go_on_and_then_resume(
    site, model, tmp_path, disk
):
    for text, fact in (("bees", "Orla"), ("goats", "Bram"), ("hens", "Orla")):
        model.claims(f"I keep {text}.", f"{fact} keeps {text}.")
    watched = {"database_disk": tmp_path, "min_free_disk_mib": 200}
    first = await site.start(**watched)
    account = await site.account()
    [bees] = (await account.extract("I keep bees."))["knowledge"]
    await account.extract("I keep goats.", "bram")
    await site.settle()

    disk.free = 199 * MIB
    labels = {"disk": "database"}
    await eventually(
        lambda: REGISTRY.get_sample_value("memhouse_disk_free_bytes", labels) == disk.free
    )
    for write in (
        account.say("Hello"),
        account.batch([turn("Hello")]),
        account.remember("A note"),
        account.upload("A file"),
    ):
        refused = await refusal(write)
        assert (refused.status, refused.code) == (503, "storage_full")
    async with AsyncClient(site.url, account.key, retry_seconds=600) as client:
        with pytest.raises(StorageFull):  # and not after ten minutes
            await client.ingest("Hello", session_id="chat", peer_key="orla")
    assert "Bram keeps goats." in await account.found("goats")
    await account.admin.erase(peer_key="bram")
    context = await account.call("POST", "context", scope_path="/team", peer_key="orla")
    assert ("bees" in str(context), "goats" in str(context)) == (True, False)
    await account.forget(bees["id"])
    assert await account.knowledge() == []
    async with site.http.get(f"{site.url}/api/ready") as ready:
        assert ready.status == 200

    other = await site.start(["ingest"], lanes=())  # it watches no disk
    accepted = await other.channels.ask(account.key, "Ingest", **turn("I keep hens."))
    waiting = await account.set_back(accepted["message_id"])
    assert (waiting["status"], waiting["last_error_class"]) == ("pending", "storage_full")

    disk.free = 300 * MIB
    await site.settle("ingest")
    assert statements(await account.knowledge()) == ["Orla keeps hens."]
    assert await first.channels.ask(account.key, "Ingest", **turn("Hello"))

    await site.pool.execute("""
        CREATE FUNCTION public.no_room() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER no_room BEFORE INSERT ON ingest.messages EXECUTE FUNCTION public.no_room()
    """)
    assert (await refusal(account.say("Hello"))).code == "storage_full"


def test_a_file_that_would_reach_into_the_reserve_is_refused_on_its_own_disk(tmp_path, disk):
    guard = DiskGuard({"blobs": tmp_path / "not" / "made" / "yet"})
    guard.measure()

    guard.require_room(BOTH, 236 * MIB)
    guard.require_room(DATABASE, 237 * MIB)
    with pytest.raises(StorageFull, match="disk for the blobs"):
        guard.require_room(BOTH, 237 * MIB)


async def test_indexing_that_is_under_way_is_put_off_when_the_disk_fills(tmp_path, disk):
    guard = DiskGuard({"database": tmp_path})

    async def rebuild(_):
        disk.free = 0
        guard.measure()
        await asyncio.Event().wait()

    [handler] = waiting_for_room({JobKind.REBUILD: rebuild}, guard).values()
    with pytest.raises(Snooze) as snoozed:
        await handler(Mock(**{"claim.lease.kind": JobKind.REBUILD}))

    assert snoozed.value.error_class == "storage_full"


def test_the_guarded_rpcs_exist():
    assert DISKS_BY_RPC.keys() <= BY_NAME.keys()


def test_every_rpc_that_accepts_messages_or_files_is_guarded():
    assert {rpc for rpc in BY_NAME if rpc.startswith(("Accept", "Ingest"))} <= DISKS_BY_RPC.keys()


@pytest.mark.parametrize(("total", "most"), [(200, "32MB"), (2000, "100MB"), (10**6, "256MB")])
def test_the_write_ahead_log_is_sized_to_the_disk(tmp_path, disk, total, most):
    disk.total = total * MIB

    assert wal_limits(tmp_path)["max_wal_size"] == most


def test_the_ballast_goes_when_the_disk_is_full_and_returns_with_ample_room(tmp_path, disk):
    ballast, seen = tmp_path / "ballast", []
    for free in (300, 40, 31, 90, 97):
        disk.free = free * MIB
        adjust_ballast(ballast)
        seen.append(ballast.exists() and ballast.stat().st_size // MIB)

    assert seen == [32, 32, False, False, 32]


@pytest.mark.parametrize(("free", "status"), [(128, "ok"), (127, "warn"), (63, "FIX")])
async def test_doctor_shows_the_free_space(tmp_path, disk, free, status):
    disk.free = free * MIB

    results = [r async for r in run_checks(Settings(data_dir=tmp_path, database_disk=tmp_path))]

    [result] = [each for each in results if each.subject == "disk for the database"]
    assert result.status == status
    assert f"{free} MiB free, and writes stop at 64 MiB" in result.detail


async def test_a_server_that_cannot_start_names_the_disk_and_is_tried_again(
    tmp_path, disk, caplog, monkeypatch
):
    monkeypatch.setattr("memhouse_deploy.embedded.child.RETRY_SECONDS", 0.05)
    (folder := tmp_path / "server").mkdir()

    async def answers():
        return (folder / "up").exists()

    script = "test -e room && touch up && exec sleep 60"
    child = Child("It", ["/bin/sh", "-c", script], folder, answers)
    child.log_file.write_text("FATAL: an old failure\n")
    with pytest.raises(CommandFailed, match="It did not start: no output"):
        await child.start()

    disk.free = 0
    keeper = asyncio.create_task(child.keep_alive())
    await eventually(lambda: "is full (0 MiB free)" in caplog.text)
    (folder / "room").touch()
    await eventually(answers)
    keeper.cancel()
    child.process.kill()
    await child.stop()
