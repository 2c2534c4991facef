"""Exports and imports Account archives, and unpacks, edits and repacks them as ZIP files."""

import hashlib
import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import aiohttp

from tests.support.client import Client


def unpacked(archive):
    """A ZIP file's contents, as a dict from each name to its bytes."""
    with ZipFile(BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def packed(files, method=ZIP_DEFLATED):
    """The reverse of `unpacked`."""
    with ZipFile(archive := BytesIO(), "w", method) as opened:
        for name, content in files.items():
            opened.writestr(name, content)
    return archive.getvalue()


def records(files, name):
    """The rows of one record file of an unpacked archive."""
    return [json.loads(line) for line in files[f"records/{name}.jsonl"].splitlines()]


def with_manifest(files, /, **changes):
    """The unpacked archive with some of its manifest's fields replaced."""
    return files | {"manifest.json": json.dumps(json.loads(files["manifest.json"]) | changes)}


def forged(files, name, change):
    """Let `change` edit a file's rows in place, and update the manifest's checksum to match."""
    rows, path = records(files, name), f"records/{name}.jsonl"
    change(rows)
    content = "".join(json.dumps(row) + "\n" for row in rows).encode()
    digest = hashlib.sha256(content).hexdigest()
    listed = {"sha256": digest, "bytes": len(content), "records": len(rows)}
    listing = json.loads(files["manifest.json"])["files"] | {path: listed}
    return with_manifest(files, files=listing) | {path: content}


async def exported(account):
    return await account.admin.request("GET", "export")


async def send(site, archive, headers=(), **fields):
    """Post an archive to the import route as the operator, and return the response's body."""
    form = aiohttp.FormData()
    form.add_field("file", BytesIO(archive), filename="account.zip")
    for name, value in fields.items():
        form.add_field(name, value)
    return await site.operator.request("POST", "import", headers, data=form)


async def imported(site, archive, **fields):
    """Import an archive, and return a client for the new Account."""
    made = json.loads(await send(site, archive, **fields))["data"]
    keys, contents = (made["api_key"], made["admin_key"]), made["contents"]
    return Client(site.http, site.url, *keys, contents["account_id"], contents["name"])
