"""Masks a statement where its document repeats it: in the headings over it, and elsewhere."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.masking.echo import sentences_of, stems_of
from memhouse_governance.masking.records import Mask, MaskedStatement, add_masks
from memhouse_store.legacy import Row, Rows
from memhouse_store.unit_of_work import UnitOfWork

CHUNKS_AT_ONCE = 500
BETWEEN_HEADINGS = " > "

HEADINGS = text("""
    SELECT knowledge_id, heading
    FROM unnest(:ids ::uuid[], :starts ::integer[]) AS support (knowledge_id, low), LATERAL (
        SELECT heading FROM document.published_chunks WHERE version_id = :id AND start <= low
        ORDER BY start DESC LIMIT 1) chunk
    WHERE heading IS NOT NULL
""")
CHUNKS = text("""
    SELECT start, heading, text FROM document.published_chunks
    WHERE version_id = :id AND start > :after ORDER BY start LIMIT :size
""")


class _Matcher:
    """Looks statements up by their words, so a version is read once for any number of them."""

    def __init__(self, version_id: UUID, statements: Sequence[MaskedStatement], over: Rows) -> None:
        self._version_id = version_id
        self._by_stem: dict[str, list[MaskedStatement]] = defaultdict(list)
        self._by_heading: dict[frozenset[str], list[MaskedStatement]] = defaultdict(list)
        for each in statements:
            wording = each.wording
            for stem in wording.codes | {max(sorted(wording.stems), key=len, default="")}:
                self._by_stem[stem].append(each)
        by_id = {each.id: each for each in statements}
        for knowledge_id, headings in over:
            for stems in map(stems_of, headings.split(BETWEEN_HEADINGS)):
                # A heading that only names the topic of a disputed statement gives nothing away.
                each = by_id[knowledge_id]
                is_redacted = each.reason == "redacted"
                if (each.wording.is_touched_by if is_redacted else each.wording.is_echoed_by)(
                    stems
                ):
                    self._by_heading[stems].append(each)

    def _repeated_by(self, stems: frozenset[str]) -> Iterator[MaskedStatement]:
        """Other sentences may say much the same of other people, so these need all of its words."""
        yield from self._by_heading.get(stems, ())
        for stem in stems:
            yield from (k for k in self._by_stem.get(stem, ()) if k.wording.is_echoed_by(stems, 1))

    def masks_in(self, chunks: Iterable[Row]) -> list[Mask]:
        masks = []
        for start, headings, words in chunks:
            for stems in map(stems_of, (headings or "").split(BETWEEN_HEADINGS)):
                for each in self._repeated_by(stems):
                    masks.append(each.mask(self._version_id, start, start + 1, in_heading=True))
            for (low, high), stems in sentences_of(words):
                for each in self._repeated_by(stems):
                    masks.append(each.mask(self._version_id, start + low, start + high))
        return masks


async def mask_in_documents(uow: UnitOfWork, statements: Collection[MaskedStatement]) -> None:
    supported: dict[UUID, list[tuple[MaskedStatement, int]]] = defaultdict(list)
    for each in statements:
        for support in (support for support in each.supports if support.is_document):
            supported[support.observation_id].append((each, support.start))
    for version_id, places in supported.items():
        own, starts = zip(*places, strict=True)
        over = await uow.rows(HEADINGS, id=version_id, ids=[k.id for k in own], starts=starts)
        matcher, after = _Matcher(version_id, own, over), -1
        while chunks := await uow.rows(CHUNKS, id=version_id, after=after, size=CHUNKS_AT_ONCE):
            await add_masks(uow, await asyncio.to_thread(matcher.masks_in, chunks))
            after = chunks[-1].start
