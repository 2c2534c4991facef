"""Masks a statement where its document repeats it: in the headings above it, and elsewhere."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.masking.echo import sentences_of, stems_of
from memhouse_governance.masking.masked_statements import Mask, MaskedStatement, add_masks
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

CHUNK_BATCH_SIZE = 500
HEADING_SEPARATOR = " > "
WHOLE_VERSION = (0, 2**31 - 1)


class _HeadingAbove(NamedTuple):
    knowledge_id: UUID
    heading: str


class Chunk(NamedTuple):
    """A chunk, and its offset in the text of its version."""

    start: int
    heading: str | None
    text: str


SELECT_HEADINGS_ABOVE = Query(
    _HeadingAbove,
    """
    SELECT knowledge_id, heading
    FROM unnest(:ids ::uuid[], :starts ::integer[]) AS support (knowledge_id, low), LATERAL (
        SELECT heading FROM document.published_chunks WHERE version_id = :id AND start <= low
        ORDER BY start DESC LIMIT 1) chunk
    WHERE heading IS NOT NULL
    """,
)
SELECT_CHUNKS_PAGE = Query(
    Chunk,
    """
    SELECT start, heading, text FROM document.published_chunks
    WHERE version_id = :id AND start > :after ORDER BY start LIMIT :size
    """,
)


async def chunk_pages(uow: UnitOfWork, version_id: UUID) -> AsyncIterator[list[Chunk]]:
    """A version's chunks, in order."""
    after = -1
    while page := await uow.rows(
        SELECT_CHUNKS_PAGE, id=version_id, after=after, size=CHUNK_BATCH_SIZE
    ):
        yield page
        after = page[-1].start


class _EchoFinder:
    """Indexes statements by their stems, so a version is read once for any number of them."""

    def __init__(
        self,
        version_id: UUID,
        statements: Sequence[MaskedStatement],
        headings: Sequence[_HeadingAbove],
    ) -> None:
        self._version_id = version_id
        self._by_stem: dict[str, list[MaskedStatement]] = defaultdict(list)
        self._by_heading: dict[frozenset[str], list[MaskedStatement]] = defaultdict(list)
        for each in statements:
            pattern = each.pattern
            for stem in pattern.codes | {max(sorted(pattern.stems), key=len, default="")}:
                self._by_stem[stem].append(each)
        by_id = {each.id: each for each in statements}
        for knowledge_id, heading in headings:
            each = by_id[knowledge_id]
            # A heading that only names the topic of a disputed statement gives nothing away.
            is_redacted = each.reason == "redacted"
            reveals = each.pattern.overlaps if is_redacted else each.pattern.is_echoed_by
            for stems in filter(reveals, map(stems_of, heading.split(HEADING_SEPARATOR))):
                self._by_heading[stems].append(each)

    def _repeated_by(self, stems: frozenset[str]) -> Iterator[MaskedStatement]:
        """A sentence needs all of a statement's words: others may say much the same of others."""
        yield from self._by_heading.get(stems, ())
        for stem in stems:
            yield from (k for k in self._by_stem.get(stem, ()) if k.pattern.is_echoed_by(stems, 1))

    def masks_in(self, chunks: Iterable[Chunk]) -> list[Mask]:
        masks = []
        for start, heading, text in chunks:
            for stems in map(stems_of, (heading or "").split(HEADING_SEPARATOR)):
                for each in self._repeated_by(stems):
                    masks.append(each.mask(self._version_id, start, start + 1, in_heading=True))
            for (low, high), stems in sentences_of(text):
                for each in self._repeated_by(stems):
                    masks.append(each.mask(self._version_id, start + low, start + high))
        return masks


async def mask_in_documents(uow: UnitOfWork, statements: Collection[MaskedStatement]) -> None:
    """Mask the statements' echoes in each document version that supports them.

    A span is empty if its words were not found in a new parser's text. They may be anywhere.
    """
    by_version: dict[UUID, list[tuple[MaskedStatement, int]]] = defaultdict(list)
    for each in statements:
        for span in (span for span in each.spans if span.is_document):
            if span.end:
                by_version[span.observation_id].append((each, span.start))
            else:
                whole = each.mask(span.observation_id, *WHOLE_VERSION)
                await add_masks(uow, [whole, whole._replace(in_heading=True)])
    for version_id, positions in by_version.items():
        supported, starts = zip(*positions, strict=True)
        headings = await uow.rows(
            SELECT_HEADINGS_ABOVE, id=version_id, ids=[k.id for k in supported], starts=starts
        )
        finder = _EchoFinder(version_id, supported, headings)
        async for chunks in chunk_pages(uow, version_id):
            await add_masks(uow, await asyncio.to_thread(finder.masks_in, chunks))
