"""Creates and syncs a connector named "files", and lists the documents that it made."""

VERSIONS = """
    SELECT key, number, state = 'deleted', encode(hash, 'hex') FROM ingest.versions v
    JOIN ingest.documents d ON d.id = document_id WHERE v.account_id = $1 ORDER BY 1, 2
"""


async def connect(account, source, **fields):
    fields = {"name": "files", "scope_path": "/team"} | source.fields | fields
    return await account.admin.call("POST", "connectors", **fields)


async def synced(account):
    """Wait until the sync that is under way has ended, and return the connector."""
    return await account.admin.call("GET", "connectors/files", wait=60)


async def sync(account):
    """Start a sync, and wait until it has ended."""
    await account.admin.call("POST", "connectors/files/sync")
    return await synced(account)


async def keys(account):
    """The keys of the documents in /team, without the connector's prefix."""
    return sorted(document["key"].removeprefix("files/") for document in await account.documents())
