"""Masks an assistant's echo of a statement, in turns that are stored and in those that follow."""

import asyncio
from collections.abc import Mapping, Sequence
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.masking.echo import sentences_of
from memhouse_governance.masking.records import Mask, MaskedStatement, add_masks, masked_among
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_store.legacy import Rows
from memhouse_store.unit_of_work import UnitOfWork

REPLIES_AT_ONCE = 50

# Each reply that may echo one of these statements, with the statements.
STORED = text("""
    SELECT m.id, array_agg(knowledge_id) AS knowledge_ids FROM (
        SELECT knowledge_id, session_id FROM governance.echo_sessions
        WHERE knowledge_id = ANY (:ids)
        UNION
        SELECT knowledge_id, (SELECT session_id FROM ingest.published_messages
                              WHERE id = observation_id)
        FROM governance.provenance WHERE knowledge_id = ANY (:ids)
    ) s, LATERAL (SELECT id FROM ingest.published_messages
                  WHERE session_id = s.session_id AND role <> 'user' OFFSET 0) m
    GROUP BY m.id
""")
NEW = text("""
    SELECT m.id, array_agg(knowledge_id) AS knowledge_ids FROM ingest.published_messages m,
        LATERAL (SELECT DISTINCT knowledge_id FROM governance.echo_sessions
                 WHERE session_id = m.session_id OFFSET 0) s
    WHERE m.id = ANY (:ids) GROUP BY m.id
""")
REPLIES = text("""
    SELECT id, content, ingest.answered_turn(session_id, occurred_at, id) AS answered_id
    FROM ingest.published_messages WHERE id = ANY (:ids)
""")


def _echoes(replies: Rows, candidates: Mapping[UUID, Sequence[MaskedStatement]]) -> list[Mask]:
    masks = []
    for reply in replies:
        sentences = list(sentences_of(reply.content))
        for each in candidates[reply.id]:
            answers_it = any(s.observation_id == reply.answered_id for s in each.supports)
            repeats = each.wording.is_touched_by if answers_it else each.wording.is_echoed_by
            masks += [each.mask(reply.id, *span) for span, stems in sentences if repeats(stems)]
    return masks


async def _mask(uow: UnitOfWork, found: Rows, statements: Mapping[UUID, MaskedStatement]) -> bool:
    """Return whether any reply had an echo."""
    any_masked = False
    for at in range(0, len(found), REPLIES_AT_ONCE):
        candidates = {
            row.id: [statements[each] for each in row.knowledge_ids if each in statements]
            for row in found[at : at + REPLIES_AT_ONCE]
        }
        replies = await uow.rows(REPLIES, ids=list(candidates))
        await add_masks(uow, masks := await asyncio.to_thread(_echoes, replies, candidates))
        any_masked |= bool(masks)
    return any_masked


async def mask_stored_replies(uow: UnitOfWork, statements: Mapping[UUID, MaskedStatement]) -> None:
    await _mask(uow, await uow.rows(STORED, ids=list(statements)), statements)


async def mask_new_replies(uow: UnitOfWork, message_ids: Sequence[UUID]) -> None:
    if found := await uow.rows(NEW, ids=message_ids):
        statements = await masked_among(uow, {k for row in found for k in row.knowledge_ids})
        if await _mask(uow, found, statements):
            queue.enqueue_at_commit(uow, runs.singleton(uow.account_id, JobKind.FOLLOW_UP))
