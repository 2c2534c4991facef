"""Failures of a source, the operator's allowlist, and managing connectors."""

import os

import pytest

from memhouse_document.connectors import folder as folder_source
from tests.support.client import refusal
from tests.support.connectors import connect, keys, sync, synced
from tests.support.waiting import eventually


@pytest.fixture
async def account(site, allowed):
    await site.start(lanes=["connector"], **allowed)
    return await site.account()


async def test_a_failed_listing_deletes_nothing(account, folder, prefix, monkeypatch):
    for source in (folder, prefix):
        source.write("a.txt", "Heron")
    await connect(account, folder)
    await connect(account, prefix, name="bucket")
    await eventually(lambda: has_documents(account, 2))

    folder.root.rename(folder.root.with_name("unmounted"))
    monkeypatch.setenv("S3_SECRET", "no-longer-valid")
    await account.admin.call("POST", "connectors/bucket/sync")

    assert (await sync(account))["connector"]["last_error_class"] == "source_missing"
    in_s3 = await account.admin.call("GET", "connectors/bucket", wait=60)
    assert in_s3["connector"]["last_error_class"] == "source_denied"
    assert await has_documents(account, 2)


async def has_documents(account, count):
    return len(await account.documents()) == count


async def test_a_partial_listing_adds_what_it_can_and_deletes_nothing(account, folder, monkeypatch):
    for path in ("closed/a.txt", "gone.txt"):
        folder.write(path, "Heron")
    await connect(account, folder)
    await synced(account)
    folder.remove("gone.txt")
    folder.write("new.txt", "Heron")
    real = folder_source._opened

    def refusing(names):  # root may read any folder, whatever its mode
        if "closed" in names:
            raise PermissionError
        return real(names)

    with monkeypatch.context() as patched:
        patched.setattr(folder_source, "_opened", refusing)
        assert (await sync(account))["connector"]["last_error_class"] == "partial_listing"

    assert await keys(account) == ["closed/a.txt", "gone.txt", "new.txt"]
    assert (await sync(account))["connector"]["last_error_class"] is None
    assert await keys(account) == ["closed/a.txt", "new.txt"]


async def test_one_bad_file_does_not_block_the_rest(account, folder):
    deep = "/".join(["d" * 250] * 12) + ".txt"
    for path in (
        "a-huge.bin",
        os.fsdecode(b"caf\xe9.txt"),
        deep,
        ".hidden",
        "~$lock.docx",
        "z.txt",
    ):
        folder.write(path, "Heron")
    os.truncate(folder.root / "a-huge.bin", 101 * 2**20)
    os.mkfifo(folder.root / "pipe.txt")

    await connect(account, folder)

    skipped = (await synced(account))["skipped_files"]
    assert [each["error_class"] for each in skipped] == ["too_large", "path_too_long"]
    assert await keys(account) == ["caf\\xe9.txt", "z.txt"]


async def test_nothing_outside_the_operators_list_can_be_read(account, folder, prefix, tmp_path):
    (outside := tmp_path / "files-outside").mkdir()
    (outside / "secret.txt").write_text("Secret")
    (folder.root / "folder-link").symlink_to(outside)
    (folder.root / "link.txt").symlink_to(outside / "secret.txt")

    for source, field, value in [
        (folder, "location", str(outside)),
        (folder, "location", f"{folder.root}/../files-outside"),
        (folder, "location", f"{folder.root}/folder-link"),
        (folder, "location", "files"),
        (prefix, "location", account.url + "/bucket"),
        (prefix, "location", prefix.fields["location"].rsplit("/", 2)[0]),
        (prefix, "secret_key_ref", "env:MEMHOUSE_SIGNING_KEY"),
        (prefix, "access_key_ref", f"file:{outside}/secret.txt"),
        (folder, "name", "a/b"),
    ]:
        refused = await refusal(connect(account, source, **{field: value}))
        assert (refused.status, refused.field) == (400, field)

    await connect(account, folder, location=f"{folder.root}/later")
    (folder.root / "later").symlink_to(outside)
    assert (await sync(account))["connector"]["last_error_class"] == "folder_not_allowed"
    await account.admin.call("DELETE", "connectors/files")
    await connect(account, folder)
    assert (await synced(account))["connector"]["file_count"] == 0


async def test_it_syncs_on_its_schedule_unless_paused(site, account, folder):
    await connect(account, folder, interval_seconds=3600)
    await synced(account)
    await account.admin.call("PATCH", "connectors/files", paused=True)
    folder.write("a.txt", "Heron")

    await site.pool.execute("UPDATE document.connectors SET due_at = now()")
    assert (await refusal(sync(account))).status == 409
    assert await site.count("document.accounts_due()") == 0

    await account.admin.call("PATCH", "connectors/files", paused=False)
    assert await eventually(lambda: keys(account)) == ["a.txt"]


async def test_only_its_own_accounts_admin_manages_it(site, account, folder):
    folder.write("a.txt", "Heron")
    await connect(account, folder)
    await synced(account)

    assert (await refusal(connect(account, folder))).status == 409
    assert (await refusal(account.call("GET", "connectors"))).status == 403
    assert (await refusal(sync(await site.account()))).status == 404

    await account.admin.call("DELETE", "connectors/files")
    assert (await account.admin.call("GET", "connectors"))["connectors"] == []
    assert await keys(account) == ["a.txt"]
