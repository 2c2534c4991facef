"""Turns stored statements into claims for the verifier, with their sources as reads mask them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse_extraction.candidate import Citation
from memhouse_extraction.llm.claims import Claim
from memhouse_extraction.stored_verification.unchecked import Source, Unchecked
from memhouse_extraction.validation.deduction import Premises
from memhouse_extraction.window import Peer, Turn, Window
from memhouse_extraction.window_reader import WINDOW_MESSAGES
from memhouse_rpc.wire_values import at_offset
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MASK = "█"


class _TurnRow(NamedTuple):
    id: UUID
    speaker_id: UUID | None
    role: str
    content: str
    occurred_at: datetime
    utc_offset: int
    is_cited: bool


class _SectionRow(NamedTuple):
    start: int
    text: str
    occurred_at: datetime
    utc_offset: int


class _InputRow(NamedTuple):
    statement: str
    support: str
    said_at: datetime
    utc_offset: int
    is_masked: bool


# Leaves out what has been masked, decided on or verified since its page was read.
SELECT_STILL_UNCHECKED = Query(
    UUID, "SELECT id FROM governance.unchecked_knowledge WHERE id = ANY (:ids) AND NOT is_masked"
)
_TURNS = """
    SELECT id, speaker_id, role, content, occurred_at, utc_offset, EXISTS (
        SELECT FROM governance.published_citations
        WHERE knowledge_id = :knowledge_id AND observation_id = m.id) AS is_cited
    FROM ingest.masked_messages m WHERE session_id = source.session_id"""
# The source and the turns before it, as extraction saw them, and the next few if they are cited.
SELECT_TURNS = Query(
    _TurnRow,
    f"""
    SELECT turn.* FROM ingest.published_messages source, LATERAL (
        ({_TURNS} AND (occurred_at, id) <= (source.occurred_at, source.id)
         ORDER BY occurred_at DESC, id DESC LIMIT :size)
        UNION ALL
        SELECT * FROM ({_TURNS} AND (occurred_at, id) > (source.occurred_at, source.id)
                       ORDER BY occurred_at, id LIMIT :size - 1) later WHERE is_cited) turn
    WHERE source.id = :id ORDER BY turn.occurred_at, turn.id
    """,
)
SELECT_SECTION = Query(
    _SectionRow,
    """
    SELECT start, governance.masked(text, id, start) AS text, occurred_at, utc_offset
    FROM ingest.published_versions, LATERAL (
        SELECT min(start) AS start, string_agg(text, E'\\n\\n' ORDER BY position) AS text
        FROM document.published_chunks WHERE version_id = :id AND section = :section) chunks
    WHERE id = :id AND text IS NOT NULL
    """,
)
SELECT_PEERS = Query(
    Peer,
    """
    SELECT id, key, name, kind = 'agent' AS is_agent FROM ingest.published_peers
    WHERE id = ANY (:ids ::uuid[] || ARRAY(SELECT peer_id FROM ingest.published_participants
                                           WHERE session_id = :session_id))
    ORDER BY key
    """,
)
SELECT_INPUTS = Query(
    _InputRow, "SELECT * FROM governance.published_inputs WHERE knowledge_id = :id ORDER BY id"
)


def has_masked_words(claim: Claim) -> bool:
    """Whether the verifier may be missing words that the statement rests on."""
    return any(MASK in citation.turn.text for citation in claim.citations)


async def read_claims(
    uow: UnitOfWork, cases: Sequence[tuple[Unchecked, Source]]
) -> dict[UUID, Claim]:
    """Each statement's claim, by its id. The sources are all in one session, or in one section.

    There is none if its supporting words are masked or cannot be read.
    """
    sendable = await uow.rows(SELECT_STILL_UNCHECKED, ids=[each.id for each, _ in cases])
    subject_ids = [each.subject_id for each, _ in cases if each.subject_id]
    peers = await uow.rows(SELECT_PEERS, ids=subject_ids, session_id=cases[0][1].session_id)
    claims = {}
    for each, source in cases:
        read = _message_claim if source.session_id else _document_claim
        if each.id in sendable and (claim := await read(uow, each.statement, source, peers)):
            claims[each.id] = claim
    return claims


async def read_deduction(uow: UnitOfWork, deduction: Unchecked, *, preview: bool) -> Claim | None:
    """Its sources are its inputs, once they are checked. A preview assumes that they will be."""
    inputs = await uow.rows(SELECT_INPUTS, id=deduction.id)
    is_blocked = any(
        row.is_masked or (row.support == "unchecked" and not preview) for row in inputs
    )
    if is_blocked or not inputs or not await uow.rows(SELECT_STILL_UNCHECKED, ids=[deduction.id]):
        return None
    said_at = max(at_offset(row.said_at, row.utc_offset) for row in inputs)
    window = Premises([row.statement for row in inputs], None, said_at, others=()).window
    return Claim.citing_all(deduction.statement, window)


async def _message_claim(
    uow: UnitOfWork, statement: str, source: Source, peers: Sequence[Peer]
) -> Claim | None:
    rows = await uow.rows(
        SELECT_TURNS,
        id=source.observation_id,
        knowledge_id=source.knowledge_id,
        size=WINDOW_MESSAGES,
    )
    speakers: dict[UUID | None, Peer] = {peer.id: peer for peer in peers}
    turns: list[Turn] = []
    citations: list[Citation] = []  # the source comes first
    for number, row in enumerate(rows, 1):
        at = at_offset(row.occurred_at, row.utc_offset)
        turn = Turn(row.id, f"m{number}", speakers.get(row.speaker_id), row.role, at, row.content)
        turns.append(turn)
        if row.id == source.observation_id:
            citations.insert(0, Citation(turn, (source.span_start, source.span_end)))
        elif row.is_cited:
            citations.append(Citation(turn, None))
    if not (citations and _is_readable(citations[0])):
        return None
    return Claim(statement, tuple(citations), _window(turns, peers))


async def _document_claim(
    uow: UnitOfWork, statement: str, source: Source, peers: Sequence[Peer]
) -> Claim | None:
    row = await uow.row(SELECT_SECTION, id=source.observation_id, section=source.section)
    if row is None:
        return None
    written_at = at_offset(row.occurred_at, row.utc_offset)
    turn = Turn(source.observation_id, "m1", None, "user", written_at, row.text)
    citation = Citation(turn, (source.span_start - row.start, source.span_end - row.start))
    return Claim(statement, (citation,), _window([turn], peers)) if _is_readable(citation) else None


def _is_readable(citation: Citation) -> bool:
    start, end = citation.span or (0, 0)
    return 0 <= start < end <= len(citation.turn.text) and MASK not in citation.turn.text[start:end]


def _window(turns: Sequence[Turn], peers: Sequence[Peer]) -> Window:
    people = tuple(peer for peer in peers if not peer.is_agent)
    return Window(tuple(turns), people, frozenset(peer.key for peer in peers if peer.is_agent))
