"""Searches all of a deployment's storage for a text, to prove that an erasure left nothing.

It discovers the tables and streams itself, so a new one is covered without a change here.
"""

from contextlib import suppress

from nats.js.errors import NotFoundError

# A vector cannot be searched for text. It counts as left over if its item no longer exists.
INDEXES = """SELECT table_schema || '.' || table_name FROM information_schema.columns
             WHERE column_name = 'item_id'"""
ITEMS = """SELECT id FROM ingest.messages UNION SELECT id FROM governance.knowledge
           UNION SELECT id FROM document.chunks"""


async def traces_of(site, marker):
    """The tables and streams that hold the marker, and "blobs" if a blob does.

    The search ignores case and the last two letters, to find a stemmed form. It also finds the
    marker in a bytea column, which PostgreSQL prints as hex.
    """
    stem = marker[:-2]
    spellings = [stem, *(form.encode().hex() for form in (stem, stem.lower()))]
    found = {
        table
        for table in await site.tables()
        if await site.count(f"{table} t WHERE t::text ~* $1", "|".join(spellings))
    }
    for table in await site.rows(INDEXES):
        if await site.count(f"{table[0]} WHERE item_id NOT IN ({ITEMS})"):
            found.add(table[0])
    wanted = stem.lower().encode()
    for path in site.settings["blob_dir"].rglob("*"):
        if wanted in bytes(path).lower() or (
            path.is_file() and wanted in path.read_bytes().lower()
        ):
            found.add("blobs")
    jetstream = site.broker.jetstream
    for stream in await jetstream.streams_info():
        for seq in range(max(stream.state.first_seq, 1), stream.state.last_seq + 1):
            with suppress(NotFoundError):
                if (
                    wanted
                    in repr(await jetstream.get_msg(stream.config.name, seq)).lower().encode()
                ):
                    found.add(stream.config.name)
    return found
