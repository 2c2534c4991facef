"""Judges a deployment against what its clients were told. It imports nothing of memhouse's.

It reads PostgreSQL as a superuser, and uses the REST API only for a document's bytes and to ask
for a rebuild. Each check returns its violations.
"""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from uuid import UUID


@dataclass(frozen=True)
class Observation:
    account_id: UUID
    id: UUID  # a message's, or a version's
    text: str
    facts: frozenset[str]


@dataclass
class Record:
    tags: dict[UUID, str]  # for each Account, letters that are in its texts and in no other's
    messages: list[Observation] = field(default_factory=list)
    documents: list[Observation] = field(default_factory=list)
    served: set[tuple[UUID, str]] = field(default_factory=set)  # by searches
    surprises: list[str] = field(default_factory=list)  # refusals that no outage explains

    @property
    def observations(self):
        return self.messages + self.documents


async def _facts_by_source(db):
    facts = defaultdict(list)
    for account_id, source, statement in await db.fetch("""
        SELECT account_id, observation_id, statement
        FROM governance.provenance p JOIN governance.knowledge k USING (account_id)
        WHERE k.id = p.knowledge_id AND k.derivation IS NULL
    """):
        facts[account_id, source].append(statement)
    return facts


async def present(db, record, download):
    rows = await db.fetch("SELECT account_id, id, content FROM ingest.messages")
    stored = {*map(tuple, rows)}
    lost = [m for m in record.messages if (m.account_id, m.id, m.text) not in stored]
    for sent in record.documents:
        document_id = await db.fetchval(
            "SELECT document_id FROM ingest.versions WHERE (account_id, id) = ($1, $2)",
            *(sent.account_id, sent.id),
        )
        if not document_id or await download(sent.account_id, document_id) != sent.text.encode():
            lost.append(sent)
    return [f"{each.id} was acknowledged, and is not there as it was sent" for each in lost]


async def processed(db, record):
    rows = await db.fetch("""
        SELECT id FROM ingest.messages WHERE extracted_at IS NOT NULL
        UNION ALL SELECT id FROM ingest.versions WHERE state = 'current'
    """)
    stamped, facts = {row["id"] for row in rows}, await _facts_by_source(db)
    return [
        f"{sent.id} is not stamped, or has not given exactly its own facts"
        for sent in record.observations
        if sent.id not in stamped or {*facts[sent.account_id, sent.id]} != sent.facts
    ]


ONCE_EACH = {
    "a statement": "account_id, scope_id, statement FROM governance.knowledge"
    " WHERE derivation IS NULL",
    "a statement's source": "account_id, knowledge_id, observation_id FROM governance.provenance",
    "a statement's revision": "account_id, knowledge_id, revision FROM governance.lifecycle_events",
    "a chunk": "account_id, version_id, text FROM document.chunks",
    "a commit": """account_id, resource_id, action FROM ledger.audit_entries
                   WHERE action IN ('message.accepted', 'message.extracted', 'version.settled')""",
}


async def single(db, record):
    acknowledged = Counter(sent.id for sent in record.observations)
    rows = await db.fetch("SELECT id FROM ingest.messages UNION ALL SELECT id FROM ingest.versions")
    found = [f"{id_} is a second copy" for (id_,) in rows if acknowledged[id_] != 1]
    for what, rows in ONCE_EACH.items():
        doubled = await db.fetch(f"SELECT {rows} GROUP BY 1, 2, 3 HAVING count(*) > 1")
        found += [f"{what} of {row[1]} is doubled" for row in doubled]
    for (_, source), statements in (await _facts_by_source(db)).items():
        if len(statements) != len({*statements}):
            found.append(f"{source} supports the same words twice")
    return found


async def unstuck(db):
    rows = await db.fetch("""
        SELECT id, kind, state, last_error_class FROM ledger.runs
        WHERE state <> 'completed' OR id IN (SELECT run_id FROM ledger.outbox)
    """)
    return ["the run {} ({}) is {}, after {}".format(*row) for row in rows]


async def chained(db, record):
    broken = []
    for account_id in record.tags:
        digest, number = b"", 0
        for number, (*fields, stored) in enumerate(await db.fetch(ENTRIES, account_id), 1):
            body = "\n".join(str("" if value is None else value) for value in fields)
            digest = hashlib.sha256(digest + body.encode()).digest()
            if (fields[1], stored) != (number, digest):
                broken.append(f"the chain of {account_id} breaks at entry {number}")
                break
        else:
            head = "SELECT seq, hash FROM ledger.audit_heads WHERE account_id = $1"
            if tuple(await db.fetchrow(head, account_id) or ()) != (number, digest):
                broken.append(f"the chain of {account_id} does not end at its head")
    return broken


ENTRIES = """
    SELECT account_id, seq, (extract(epoch FROM at) * 1000000)::bigint, actor, action, resource_id,
           scope_id, detail::text, hash
    FROM ledger.audit_entries WHERE account_id = $1 ORDER BY seq
"""
TABLES = """
    SELECT table_schema || '.' || table_name FROM information_schema.columns
    JOIN information_schema.tables USING (table_schema, table_name)
    WHERE column_name = 'account_id' AND table_type = 'BASE TABLE' AND table_schema LIKE $1
"""
# A row that names another Account's item, though it holds none of its words.
STRAYS = {
    "governance.provenance": "observation_id",
    "projection.postings": "item_id",
    "projection.vectors": "item_id",
}
ITEMS = " UNION ALL ".join(
    f"SELECT account_id, id FROM {table}"
    for table in ("ingest.messages", "ingest.versions", "document.chunks", "governance.knowledge")
)


async def apart(db, record):
    crossed = []
    for account_id, tag in record.tags.items():
        theirs = re.compile(rf"\b{tag}", re.IGNORECASE)
        crossed += [
            f"a search by {reader} was served words of {account_id}"
            for reader, text in record.served
            if reader != account_id and theirs.search(text)
        ]
        for (table,) in await db.fetch(TABLES, "%"):
            holds = f"SELECT true FROM {table} t WHERE account_id <> $1 AND t::text ~* $2 LIMIT 1"
            if await db.fetchval(holds, account_id, rf"\m{tag}([bdfgklmnpr]a)+"):
                crossed.append(f"{table} holds words of {account_id} for another Account")
    for table, column in STRAYS.items():
        if await db.fetchval(f"""
            SELECT true FROM {table} t JOIN ({ITEMS}) item ON item.id = t.{column}
            WHERE item.account_id <> t.account_id LIMIT 1
        """):
            crossed.append(f"{table} names another Account's item")
    return crossed


async def _projections(db):
    """A vector's serial is the order in which it was written."""
    return {
        table: await db.fetchrow(f"""
            SELECT count(*), sum(hashtextextended((to_jsonb(t) - 'serial')::text, 0)) FROM {table} t
        """)
        for (table,) in await db.fetch(TABLES, "projection")
    }


async def rebuildable(db, rebuild):
    """They are emptied first, so a rebuild that did nothing would not pass."""
    before = await _projections(db)
    await db.execute(f"TRUNCATE {', '.join(before)}")
    await rebuild()
    after = await _projections(db)
    return [
        f"{table} differs from a rebuild: {before[table][0]} rows, and then {after[table][0]}"
        for table in before
        if before[table] != after[table]
    ]


async def check(db, record, download, rebuild):
    """Return each guarantee's violations."""
    return {
        "present": await present(db, record, download),
        "processed": await processed(db, record),
        "single": await single(db, record),
        "unstuck": await unstuck(db),
        "chained": await chained(db, record),
        "apart": await apart(db, record),
        "rebuildable": await rebuildable(db, rebuild),
    }
