"""Moves a version's sources and masks onto its words, after a parser has given it another text.

`governance.unanchor` has emptied the sources' spans and masked the whole version. Both stay so for
a statement whose words are not found.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.masking.documents import (
    WHOLE_VERSION,
    Chunk,
    chunk_pages,
    mask_in_documents,
)
from memhouse_governance.masking.later_versions import carry_redactions
from memhouse_governance.masking.masked_statements import Mask, add_masks, load_masked
from memhouse_governance.masking.passages import PassageFinder, Placement
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class _StaleSpan(NamedTuple):
    knowledge_id: UUID
    span_start: int
    span_end: int
    statement: str | None  # None if it has been erased
    basis: str | None  # None if the version only inherited its mask
    mask_reason: str | None


SELECT_NEXT_VERSION = Query(UUID, "SELECT version_id FROM governance.stale_spans LIMIT 1")
TAKE_STALE_SPANS = Query(
    _StaleSpan,
    """
    DELETE FROM governance.stale_spans s WHERE version_id = :id
    RETURNING knowledge_id, span_start, span_end,
        (SELECT statement FROM governance.knowledge WHERE id = s.knowledge_id),
        (SELECT basis FROM governance.provenance
         WHERE knowledge_id = s.knowledge_id AND observation_id = :id),
        (SELECT reason FROM governance.masks
         WHERE knowledge_id = s.knowledge_id AND observation_id = :id AND NOT lifted
         ORDER BY reason <> 'redacted' LIMIT 1) AS mask_reason
    """,
)
MOVE_SOURCES = Statement("""
    UPDATE governance.provenance p SET span_start = low, span_end = high
    FROM unnest(:ids ::uuid[], :starts ::integer[], :ends ::integer[]) AS moved (id, low, high)
    WHERE observation_id = :id AND knowledge_id = moved.id AND span_start IS NOT NULL
""")
LIFT_WHOLE_MASKS = Statement(f"""
    UPDATE governance.masks SET lifted = true, indexed = false
    WHERE observation_id = :id AND span_end = {WHOLE_VERSION[1]} AND knowledge_id = ANY (:ids)
""")


def _place(stale: Sequence[_StaleSpan], chunks: Sequence[Chunk]) -> dict[_StaleSpan, Placement]:
    """A deduction or an edit need not have its source's words, so it follows what had its span."""
    finder = PassageFinder(chunks)
    placed = {
        each: placement
        for each in stale
        if each.statement
        and each.basis != "derived"
        and (placement := finder.place(each.statement, (each.span_start, each.span_end)))
    }
    by_span = {(s.span_start, s.span_end): p for s, p in placed.items() if s.span_end and s.basis}
    followers = (each for each in stale if each.basis in ("derived", "merged"))
    return {s: p for s in followers if (p := by_span.get((s.span_start, s.span_end)))} | placed


async def anchor_next_version(uow: UnitOfWork) -> bool:
    """Anchor one version, and return whether there was one."""
    if (version_id := await uow.row(SELECT_NEXT_VERSION)) is None:
        return False
    stale = await uow.rows(TAKE_STALE_SPANS, id=version_id)
    chunks = [chunk async for page in chunk_pages(uow, version_id) for chunk in page]
    placed = await asyncio.to_thread(_place, stale, chunks)
    quotes = {each.knowledge_id: p.quote for each, p in placed.items()}
    await uow.execute(
        MOVE_SOURCES,
        id=version_id,
        ids=list(quotes),
        starts=[start for start, _ in quotes.values()],
        ends=[end for _, end in quotes.values()],
    )
    masks = [
        Mask(version_id, *span, False, each.knowledge_id, each.mask_reason)
        for each, placement in placed.items()
        if each.mask_reason
        for span in placement.revealing
    ]
    narrowed = list({mask.knowledge_id for mask in masks})
    await uow.execute(LIFT_WHOLE_MASKS, id=version_id, ids=narrowed)
    await add_masks(uow, masks)
    # These find the headings and the echoes: of its own statements, and of inherited redactions.
    await mask_in_documents(uow, (await load_masked(uow, list(quotes))).values())
    if any(each.basis is None for each in placed):
        await carry_redactions(uow, version_id)
    return True
