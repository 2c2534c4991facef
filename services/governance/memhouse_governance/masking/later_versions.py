"""Carries a document's redactions over to its next version.

A mask is an offset into one version's text. The next version may word its statements otherwise, or
may be the same file as another parser reads it, so the redacted words are searched for anew.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.knowledge.follow_up_queue import queue_follow_up
from memhouse_governance.masking.documents import HEADING_SEPARATOR, Chunk, chunk_pages
from memhouse_governance.masking.echo import EchoPattern, Span, sentences_of, stems_of
from memhouse_governance.masking.masked_statements import Mask, add_masks
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

# In the same file, a redacted sentence must be somewhere. If no sentence has all of its words, as
# when a number was misread, the closest is taken, provided that it has this fraction of them.
CLOSEST_MATCH_THRESHOLD = 0.5


class _Redaction(NamedTuple):
    knowledge_id: UUID
    statement: str | None  # None if it has been erased
    words: str | None  # what was masked; None if that version's chunks have been collected
    in_heading: bool
    is_same_file: bool


class _Place(NamedTuple):
    start: int
    end: int
    in_heading: bool


# Its container's count too: an earlier parser may have read an attachment as part of its email.
_OTHER_VERSIONS = """ingest.published_versions this JOIN ingest.published_versions other
    ON this.id = :id AND other.id <> this.id AND other.document_id = ANY (this.document_id || ARRAY(
        SELECT container_id FROM ingest.published_members WHERE id = this.document_id))"""
SELECT_REDACTIONS = Query(
    _Redaction,
    f"""
    SELECT DISTINCT m.knowledge_id, m.in_heading, other.hash = this.hash AS is_same_file,
           (SELECT statement FROM governance.knowledge WHERE id = m.knowledge_id),
           (SELECT string_agg(CASE WHEN m.in_heading THEN heading ELSE substring(
                       text FROM (m.span_start - start + 1)::int FOR m.span_end - m.span_start) END,
                       E'\\n')
            FROM document.published_chunks
            WHERE id = ANY (document.chunks_spanning(other.id, m.span_start, m.span_end))) AS words
    FROM {_OTHER_VERSIONS} JOIN governance.masks m ON m.observation_id = other.id
    WHERE m.reason = 'redacted'
    """,
)
SELECT_KNOWN_STATEMENTS = Query(
    str,
    f"""
    SELECT (SELECT statement FROM governance.knowledge WHERE id = p.knowledge_id)
    FROM {_OTHER_VERSIONS} JOIN governance.provenance p ON p.observation_id = other.id
    """,
)


@dataclass(frozen=True)
class CarriedRedactions:
    """The masks that a version has inherited, each with the words of its redacted statement."""

    masks: Sequence[tuple[Mask, EchoPattern]] = ()
    known: frozenset[str] = frozenset()  # what other versions gave

    def are_restated_by(self, statement: str, spans: Iterable[Span | None]) -> bool:
        """Whether it draws on masked words to say, in new wording, what was redacted."""
        if not self.masks or statement in self.known:
            return False
        stems = stems_of(statement)
        return any(
            start < mask.span_end and mask.span_start < end and pattern.is_echoed_by(stems)
            for start, end in filter(None, spans)
            for mask, pattern in self.masks
        )


class _Search:
    """Finds the sentences and headings that come closest to each of some sets of stems."""

    def __init__(self, wanted: set[frozenset[str]]) -> None:
        self._by_stem: dict[str, list[frozenset[str]]] = defaultdict(list)
        for stems in wanted:
            for stem in stems:
                self._by_stem[stem].append(stems)
        self._closest: dict[frozenset[str], tuple[float, list[_Place]]] = {}

    def read(self, chunks: Sequence[Chunk]) -> None:
        for place, stems in _places(chunks):
            in_common = Counter(each for stem in stems for each in self._by_stem.get(stem, ()))
            for wanted, count in in_common.items():
                score = count / len(wanted)
                # One word alone is a match only where it stands alone again.
                if len(wanted) == 1 and stems != wanted:
                    continue
                if score > self._closest.get(wanted, (0, []))[0]:
                    self._closest[wanted] = (score, [])
                if score == self._closest[wanted][0]:
                    self._closest[wanted][1].append(place)

    def places(self, wanted: frozenset[str], threshold: float) -> list[_Place]:
        score, places = self._closest.get(wanted, (0, []))
        return places if score >= threshold else []


def _places(chunks: Sequence[Chunk]) -> Iterator[tuple[_Place, frozenset[str]]]:
    for start, heading, text in chunks:
        for part in (heading or "").split(HEADING_SEPARATOR):
            yield _Place(start, start + 1, in_heading=True), stems_of(part)
        for (low, high), stems in sentences_of(text):
            yield _Place(start + low, start + high, in_heading=False), stems


def _wanted(redaction: _Redaction) -> set[frozenset[str]]:
    """The stems of the statement, and of each sentence or heading that was masked for it."""
    pattern = EchoPattern.of(redaction.statement or "", [], "redacted")
    if redaction.in_heading:
        parts = map(stems_of, (redaction.words or "").split(HEADING_SEPARATOR))
        return {pattern.stems, *filter(pattern.overlaps, parts)}
    return {pattern.stems, *(stems for _, stems in sentences_of(redaction.words or ""))}


async def carry_redactions(uow: UnitOfWork, version_id: UUID) -> CarriedRedactions:
    """Mask in this version the words that were redacted or forgotten in any other."""
    if not (redactions := await uow.rows(SELECT_REDACTIONS, id=version_id)):
        return CarriedRedactions()
    search = _Search({stems for each in redactions for stems in _wanted(each)})
    async for chunks in chunk_pages(uow, version_id):
        await asyncio.to_thread(search.read, chunks)
    masks = {
        Mask(version_id, *place, each.knowledge_id, "redacted"): EchoPattern.of(
            each.statement or each.words or "", [], "redacted"
        )
        for each in redactions
        for stems in _wanted(each)
        for place in search.places(stems, CLOSEST_MATCH_THRESHOLD if each.is_same_file else 1)
    }
    await add_masks(uow, masks)
    queue_follow_up(uow)
    known = await uow.rows(SELECT_KNOWN_STATEMENTS, id=version_id)
    return CarriedRedactions(list(masks.items()), frozenset(known))
