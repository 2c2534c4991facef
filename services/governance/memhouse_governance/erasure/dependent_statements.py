"""Finds the statements whose wording would reveal an erased message.

"I love it" gives "Zofia loves Quillfeather" only with the turn before it, which named the boat.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

import regex

from memhouse_governance.masking.echo import WORD
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

STATEMENT_BATCH_SIZE = 100
STEM_LETTERS = 4

_COMMON = regex.compile(
    r"about|also|been|does|from|have|into|than|that|their|them|they|this|were|what|when|will|with"
)


class _Source(NamedTuple):
    id: UUID  # of the statement
    statement: str
    observation_id: UUID
    session_id: UUID | None  # None for a document, as is the content
    content: str | None
    supports: bool  # else it was only context
    extracted: bool  # the statement's wording came from it
    names: list[str]  # of the subject and the speaker


# A condition on `governance.provenance`: this very wording was extracted from the source.
GAVE_WORDING = "span_start IS NOT NULL AND basis IN ('extracted', 'repeated')"
SELECT_SOURCES = Query(
    _Source,
    f"""
    SELECT k.id, k.statement, p.observation_id, m.session_id, m.content,
           p.span_start IS NOT NULL AS supports, {GAVE_WORDING} AS extracted,
           ARRAY(SELECT name FROM ingest.published_peers
                 WHERE id IN (k.subject_id, m.speaker_id) AND name IS NOT NULL) AS names
    FROM governance.knowledge k JOIN governance.provenance p ON p.knowledge_id = k.id
    LEFT JOIN LATERAL (SELECT session_id, speaker_id, content FROM ingest.published_messages
                       WHERE id = p.observation_id LIMIT 1) m ON true
    WHERE k.id = ANY (:ids) ORDER BY k.id
""",
)


def _stems(texts: Iterable[str]) -> set[str]:
    return {word.casefold()[:STEM_LETTERS] for each in texts for word in WORD.findall(each)}


def repeats_erased_words(
    statement: str, *, support: Iterable[str], context: Iterable[str], left: Iterable[str]
) -> bool:
    """Whether it has a word that is in the erased `support` or `context`, and not in `left`.

    Another supporting turn may have put the same thing differently, so there only names and
    numbers count.
    """
    remaining, in_context = _stems(left), _stems(context)
    erased = in_context | _stems(support)
    for word in WORD.findall(statement):
        stem = word.casefold()[:STEM_LETTERS]
        if stem in remaining or stem not in erased or _COMMON.fullmatch(word.casefold()):
            continue
        if (word != word.lower() and len(word) > 2) or any(map(str.isdigit, word)):
            return True
        if stem in in_context and (len(word) >= STEM_LETTERS or not word.isascii()):
            return True
    return False


def _depends_on(sources: list[_Source], erased: Collection[UUID]) -> bool:
    gone = [source for source in sources if source.observation_id in erased]
    left = [source for source in sources if source.observation_id not in erased]
    if not gone or any(source.extracted and source.session_id is None for source in left):
        return False  # a document gave the same wording
    # Context matters only to a supporting turn of its own session that stays.
    supporting_sessions = {source.session_id for source in left if source.supports}
    context = [
        source
        for source in gone
        if not source.supports and source.session_id in supporting_sessions
    ]
    return repeats_erased_words(
        sources[0].statement,
        support=[source.content or "" for source in gone],
        context=[source.content or "" for source in context],
        left=[each for source in left for each in (source.content or "", *source.names)],
    )


async def find_dependent_statements(
    uow: UnitOfWork, ids: Sequence[UUID], erased: Collection[UUID]
) -> set[UUID]:
    """Those of these statements whose wording depends on one of the `erased` messages."""
    found: set[UUID] = set()
    for at in range(0, len(ids) if erased else 0, STATEMENT_BATCH_SIZE):
        rows = await uow.rows(SELECT_SOURCES, ids=ids[at : at + STATEMENT_BATCH_SIZE])
        by_statement = groupby(rows, lambda row: row.id)
        found |= {id_ for id_, sources in by_statement if _depends_on(list(sources), erased)}
    return found
