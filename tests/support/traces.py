"""Looks for text wherever a deployment keeps anything. It finds the tables and streams itself."""

from contextlib import suppress

from nats.js.errors import NotFoundError

# A vector spells nothing, so it is a trace if what it was made from is gone.
INDEXES = """SELECT table_schema || '.' || table_name FROM information_schema.columns
             WHERE column_name = 'item_id'"""
ITEMS = """SELECT id FROM ingest.messages UNION SELECT id FROM governance.knowledge
           UNION SELECT id FROM document.chunks"""


async def traces_of(site, marker):
    """It finds a stem too, in any case, and bytes in a column that PostgreSQL prints as hex."""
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
