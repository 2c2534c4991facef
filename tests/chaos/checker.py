"""Compares what a deployment has stored with what it acknowledged to its clients.

It imports nothing of memhouse's, so a bug in the product cannot hide itself here. It reads
PostgreSQL as a superuser, and uses the REST API only to download a document and to ask for a
rebuild. Each check returns a list of violations.
"""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from uuid import UUID

NAME = re.compile(r"\bzq[a-z]+")  # of a fact, in lower case
SAID_NAME = re.compile(r"\bi keep a \w+ called (zq[a-z]+)")  # in a message, and not in a statement


@dataclass(frozen=True)
class Observation:
    """A message or a document that was acknowledged, and the facts that it should give."""

    account_id: UUID
    id: UUID  # of the message, or of the document's version
    text: str
    facts: frozenset[str]


@dataclass(frozen=True)
class Read:
    """What one end user was shown."""

    account_id: UUID
    reader: str
    began: float  # on the clock of `ClientHistory.removed`
    text: str


@dataclass
class ClientHistory:
    """What the clients sent and were told during a run."""

    tags: dict[UUID, str]  # for each Account, a prefix that only its texts contain
    messages: list[Observation] = field(default_factory=list)
    documents: list[Observation] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    # Each fact has a name that no other has. By that name, who took part where it was said.
    audiences: dict[str, set[str]] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)  # names whose statement anybody may read
    removed: dict[str, float] = field(default_factory=dict)  # when each was forgotten or erased
    erased: set[str] = field(default_factory=set)  # those of them that no table may hold
    unexpected_errors: list[str] = field(default_factory=list)  # refusals that no outage explains
    # By Account and statement, what the acknowledged changes should have made of it.
    outcomes: dict[tuple[UUID, str], str] = field(default_factory=dict)
    given_count: int = 0  # of the notes, corrections and requests to forget that were acknowledged

    @property
    def observations(self):
        return self.messages + self.documents


async def _facts_by_source(db):
    facts = defaultdict(list)
    for account_id, source, statement in await db.fetch("""
        SELECT account_id, observation_id, statement
        FROM governance.provenance p JOIN governance.knowledge k USING (account_id)
        WHERE k.id = p.knowledge_id AND k.derivation IS NULL AND basis <> 'forgotten'
    """):
        facts[account_id, source].append(statement)
    return facts


async def lost_observations(db, history, download):
    """Each acknowledged message and document must be stored, byte for byte."""
    rows = await db.fetch("SELECT account_id, id, content FROM ingest.messages")
    stored = {*map(tuple, rows)}
    lost = [m for m in history.messages if (m.account_id, m.id, m.text) not in stored]
    for sent in history.documents:
        document_id = await db.fetchval(
            "SELECT document_id FROM ingest.versions WHERE (account_id, id) = ($1, $2)",
            *(sent.account_id, sent.id),
        )
        if not document_id or await download(sent.account_id, document_id) != sent.text.encode():
            lost.append(sent)
    return [f"{each.id} was acknowledged, and is not there as it was sent" for each in lost]


async def unprocessed_observations(db, history):
    """Each must be marked as processed, and be the source of exactly its expected facts."""
    rows = await db.fetch("""
        SELECT id FROM ingest.messages WHERE extracted_at IS NOT NULL
        UNION ALL SELECT id FROM ingest.versions WHERE state = 'current'
    """)
    finished, facts = {row["id"] for row in rows}, await _facts_by_source(db)
    return [
        f"{sent.id} is not processed, or does not support exactly the expected facts"
        for sent in history.observations
        if sent.id not in finished or {*facts[sent.account_id, sent.id]} != sent.facts
    ]


UNIQUE_ROWS = {
    "a statement": "account_id, scope_id, statement FROM governance.knowledge"
    " WHERE derivation IS NULL",
    "a statement's source": "account_id, knowledge_id, observation_id FROM governance.provenance",
    "a statement's revision": "account_id, knowledge_id, revision FROM governance.lifecycle_events",
    "a chunk": "account_id, version_id, text FROM document.chunks",
    "a commit": """account_id, resource_id, action FROM ledger.audit_entries
                   WHERE action IN ('message.accepted', 'message.extracted', 'version.settled')""",
}


async def duplicates(db, history):
    """No retry may have stored an observation, statement, chunk or commit twice."""
    acknowledged = Counter(sent.id for sent in history.observations)
    rows = await db.fetch("""
        SELECT id FROM ingest.messages WHERE purpose IS NULL
        UNION ALL SELECT id FROM ingest.versions
    """)
    found = [f"{id_} is a second copy" for (id_,) in rows if acknowledged[id_] != 1]
    given = await db.fetchval("SELECT count(purpose) FROM ingest.messages")
    if given != history.given_count:
        found.append(f"{history.given_count} notes and changes were sent, and {given} are stored")
    for what, rows in UNIQUE_ROWS.items():
        doubled = await db.fetch(f"SELECT {rows} GROUP BY 1, 2, 3 HAVING count(*) > 1")
        found += [f"{what} of {row[1]} is doubled" for row in doubled]
    for (_, source), statements in (await _facts_by_source(db)).items():
        if len(statements) != len({*statements}):
            found.append(f"{source} supports the same words twice")
    return found


# Reading the view of postings unpacks every segment, so a query does that only once.
OUTCOMES = """
    WITH has_postings AS MATERIALIZED (SELECT DISTINCT item_id FROM projection.postings)
    SELECT account_id, statement, CASE
        WHEN forgotten_at IS NULL THEN coalesce(succession, CASE
            WHEN state = 'superseded' AND outdated_by IS NOT NULL THEN 'replaced' END, state)
        WHEN state <> 'redacted' OR EXISTS (
            SELECT FROM has_postings WHERE item_id = k.id
            UNION ALL SELECT FROM projection.vectors WHERE item_id = k.id
            UNION ALL SELECT FROM governance.provenance p
            WHERE knowledge_id = k.id AND span_start IS NOT NULL AND NOT EXISTS (
                SELECT FROM governance.masks WHERE observation_id = p.observation_id AND indexed))
            THEN 'partly forgotten'
        ELSE 'forgotten' END
    FROM governance.knowledge k WHERE derivation IS NULL
"""


async def wrong_outcomes(db, history):
    """Each change must have taken effect, and every other statement must still be active."""
    stored = {(account_id, text): is_now for account_id, text, is_now in await db.fetch(OUTCOMES)}
    return [
        f"{key[1]} is {stored.get(key, 'missing')}, and should be {wanted}"
        for key, wanted in (dict.fromkeys(stored, "active") | history.outcomes).items()
        if stored.get(key) != wanted
    ]


async def unfinished_runs(db):
    """Every run must have completed, and have left the outbox."""
    rows = await db.fetch("""
        SELECT id, kind, state, last_error_class FROM ledger.runs
        WHERE state <> 'completed' OR id IN (SELECT run_id FROM ledger.outbox)
    """)
    return ["the run {} ({}) is {}, after {}".format(*row) for row in rows]


async def broken_audit_chains(db, history):
    """Each Account's audit entries must hash, in order, to the stored head of its chain."""
    broken = []
    for account_id in history.tags:
        digest, number = b"", 0
        for number, (*fields, stored) in enumerate(await db.fetch(AUDIT_ENTRIES, account_id), 1):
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


AUDIT_ENTRIES = """
    SELECT account_id, seq, (extract(epoch FROM at) * 1000000)::bigint, actor, action, resource_id,
           scope_id, detail::text, hash
    FROM ledger.audit_entries WHERE account_id = $1 ORDER BY seq
"""
ACCOUNT_TABLES = """
    SELECT table_schema || '.' || table_name FROM information_schema.columns
    JOIN information_schema.tables USING (table_schema, table_name)
    WHERE column_name = 'account_id' AND table_type = 'BASE TABLE' AND table_schema LIKE $1
"""
# Columns that could refer to another Account's item without holding any of its words.
ITEM_REFERENCES = {
    "governance.provenance": "observation_id",
    "projection.postings": "item_id",
    "projection.vectors": "item_id",
}
SEGMENT_TABLES = {"projection.keyword_segments", "projection.keyword_blocks"}
ITEMS = " UNION ALL ".join(
    f"SELECT account_id, id FROM {table}"
    for table in ("ingest.messages", "ingest.versions", "document.chunks", "governance.knowledge")
)


async def names_in_tables(db):
    """Every (table, Account, name of a fact) in any column of any table."""
    return [
        (table, *row)
        for (table,) in await db.fetch(ACCOUNT_TABLES, "%")
        for row in await db.fetch(rf"""
            SELECT DISTINCT account_id, found_name[1] FROM {table} t,
                regexp_matches(lower(t::text), '\mzq[a-z][bdfgklmnpr]a[a-z]*', 'g') found_name
        """)
    ]


async def leaks_between_accounts(db, history, stored_names):
    """No read or row may hold another Account's words, or refer to its items."""
    leaks = []
    for account_id, tag in history.tags.items():
        theirs = re.compile(rf"\b{tag}", re.IGNORECASE)
        leaks += [
            f"a read by {read.account_id} returned words of {account_id}"
            for read in history.reads
            if read.account_id != account_id and theirs.search(read.text)
        ]
    for table, account_id, name in stored_names:
        if not name.startswith(history.tags.get(account_id, "none").lower()):
            leaks.append(f"{table} holds {name}, a word of another Account, for {account_id}")
    for table, column in ITEM_REFERENCES.items():
        if await db.fetchval(f"""
            WITH t AS MATERIALIZED (SELECT DISTINCT account_id, {column} FROM {table})
            SELECT true FROM t JOIN ({ITEMS}) item ON item.id = t.{column}
            WHERE item.account_id <> t.account_id LIMIT 1
        """):
            leaks.append(f"{table} names another Account's item")
    return leaks


def leaks_between_people(history):
    """Words may be read only by those in their conversation, unless they are a shared statement."""
    audiences = {name.lower(): people for name, people in history.audiences.items()}
    shared = {name.lower() for name in history.shared}
    return [
        f"{read.reader} read {name}, which only {sorted(audiences[name])} may"
        for read in history.reads
        for text in [read.text.lower()]
        for name in {*NAME.findall(text)} - shared | {*SAID_NAME.findall(text)}
        if name in audiences and read.reader not in audiences[name]
    ]


def resurrections(history, stored_names):
    """No later read may show what was forgotten or erased, and no row may hold what was erased."""
    removed = {name.lower(): at for name, at in history.removed.items()}
    found = [
        f"{read.reader} read {name} {read.began - removed[name]:.1f} s after its removal"
        for read in history.reads
        for name in {*NAME.findall(read.text.lower())}
        if removed.get(name, read.began) < read.began
    ]
    erased = {name.lower() for name in history.erased}
    return found + [
        f"{table} holds {name}, which was erased"
        for table, _, name in stored_names
        if name in erased
    ]


async def _projection_checksums(db):
    """A row count and a hash for each table, without what depends on the order of writes.

    That is `serial`; whether a vector has a sketch, which it has if its scope was large by then;
    and how postings are cut into segments, so those are compared unpacked.
    """
    tables = {table for (table,) in await db.fetch(ACCOUNT_TABLES, "projection")}
    return {
        table: await db.fetchrow(f"""
            SELECT count(*), sum(hashtextextended((to_jsonb(t) - 'serial' - 'sketch')::text, 0))
            FROM {table} t
        """)
        for table in sorted(tables - SEGMENT_TABLES | {"projection.postings"})
    }


async def _sketches(db):
    query = "SELECT (scope_id, item_id, passage), sketch FROM projection.vectors WHERE sketch <> ''"
    return dict(await db.fetch(query))


def _is_same_sketch(one, other):
    """Release 0.1.0 sketched a vector before rounding it, so a sign near zero may differ."""
    return (int.from_bytes(one) ^ int.from_bytes(other)).bit_count() <= 4


async def differences_from_rebuild(db, rebuild):
    """A rebuild must give the same projections. Emptying them first proves that it did the work."""
    before, old_sketches = await _projection_checksums(db), await _sketches(db)
    tables = [table for (table,) in await db.fetch(ACCOUNT_TABLES, "projection")]
    await db.execute(f"TRUNCATE {', '.join(tables)}")
    await rebuild()
    after, sketches = await _projection_checksums(db), await _sketches(db)
    return [
        f"{table} differs from a rebuild: {before[table][0]} rows, and then {after[table][0]}"
        for table in before
        if before[table] != after[table]
    ] + [
        f"the sketch of {key} differs from a rebuild"
        for key, sketch in old_sketches.items()
        if not _is_same_sketch(sketch, sketches.get(key, sketch))
    ]


async def check(db, history, download, rebuild):
    """Return the violations of each guarantee, by the name that the report prints."""
    stored_names = await names_in_tables(db)
    return {
        "present": await lost_observations(db, history, download),
        "processed": await unprocessed_observations(db, history),
        "single": await duplicates(db, history),
        "current": await wrong_outcomes(db, history),
        "unstuck": await unfinished_runs(db),
        "chained": await broken_audit_chains(db, history),
        "apart": await leaks_between_accounts(db, history, stored_names),
        "private": leaks_between_people(history),
        "gone": resurrections(history, stored_names),
        "rebuildable": await differences_from_rebuild(db, rebuild),
    }
