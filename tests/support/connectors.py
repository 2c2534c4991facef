"""Drives the connector named "files", and reads what came of it."""

VERSIONS = """
    SELECT key, number, state = 'deleted', encode(hash, 'hex') FROM ingest.versions v
    JOIN ingest.documents d ON d.id = document_id WHERE v.account_id = $1 ORDER BY 1, 2
"""


async def connect(account, source, **fields):
    fields = {"name": "files", "scope_path": "/team"} | source.fields | fields
    return await account.admin.call("POST", "connectors", **fields)


async def synced(account):
    return await account.admin.call("GET", "connectors/files", wait=60)


async def sync(account):
    await account.admin.call("POST", "connectors/files/sync")
    return await synced(account)


async def keys(account):
    return sorted(document["key"].removeprefix("files/") for document in await account.documents())
