"""What every source must do, through the interface and through a whole sync."""

from types import SimpleNamespace

from memhouse.document.v1.connector_pb2 import SourceKind
from memhouse.wire.enums import numbers
from memhouse_deploy.settings import Settings
from memhouse_document.connectors.registry import SOURCE_OPENERS
from memhouse_store.clock import system_clock
from tests.support.connectors import connect, keys, sync, synced

PATHS = ["a b+%20.txt", "a.txt", "a/b/c.txt", "a/d.txt", "a0.txt", "z/é 東.txt"]


def opened(source, allowed):
    place = dict.fromkeys(["access_key_ref", "secret_key_ref", "region"]) | source.fields
    return SOURCE_OPENERS[place["kind"]](
        SimpleNamespace(**place), Settings(**allowed).allowlist, system_clock
    )


def test_a_listing_has_each_file_once_and_resumes_after_any_of_them(source, allowed):
    for path in PATHS:
        source.write(path, path)
    reader = opened(source, allowed)

    files = list(reader.files(None))

    assert sorted(file.path for file in files) == PATHS
    for at, file in enumerate(files):
        assert b"".join(reader.pieces(file)) == file.path.encode()
        assert [f.path for f in reader.files(file.cursor)] == [f.path for f in files[at + 1 :]]


async def test_a_sync_notices_additions_changes_and_deletions(site, source, allowed):
    await site.start(**allowed)
    account = await site.account()
    for name in ("kept", "changed", "deleted"):
        source.write(f"sub/{name}.txt", f"Heron {name}")
    await connect(account, source)
    assert (await synced(account))["connector"]["file_count"] == 3

    source.write("sub/changed.txt", "Heron altered")
    source.remove("sub/deleted.txt")
    source.write("added.txt", "Heron added")
    await sync(account)
    await site.settle()

    assert await keys(account) == ["added.txt", "sub/changed.txt", "sub/kept.txt"]
    assert sorted(await account.found("heron")) == ["Heron added", "Heron altered", "Heron kept"]
    assert await site.count("ingest.versions") == 5


async def test_an_unchanged_file_is_not_even_read(site, source, allowed):
    source.write("a.txt", "Heron")
    await site.start(lanes=["connector"], **allowed)
    account = await site.account()
    await connect(account, source)
    await sync(account)
    touched = await site.rows("SELECT touched_at FROM document.blobs")

    await sync(account)

    assert await site.rows("SELECT touched_at FROM document.blobs") == touched


def test_every_kind_in_the_api_has_a_source():
    assert set(SOURCE_OPENERS) == set(numbers(SourceKind.DESCRIPTOR))


async def test_a_stored_connector_of_an_unknown_kind_reads_nothing(site, prefix, allowed):
    await site.start(**allowed)
    account = await site.account()
    await connect(account, prefix)
    await synced(account)
    prefix.write("a.txt", "Heron")
    await site.pool.execute("UPDATE document.connectors SET kind = 'webdav'")

    await sync(account)

    assert (await synced(account))["connector"]["last_error_class"] == "source_unsupported"
    assert await keys(account) == []
