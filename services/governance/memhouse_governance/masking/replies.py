"""Masks the sentences in which an assistant repeats a withheld statement, in old and new turns."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.knowledge.follow_up_queue import queue_follow_up
from memhouse_governance.masking.echo import sentences_of
from memhouse_governance.masking.masked_statements import (
    Mask,
    MaskedStatement,
    add_masks,
    load_masked,
)
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

REPLY_BATCH_SIZE = 50


class _Candidate(NamedTuple):
    """A reply, and the masked statements that it may repeat."""

    id: UUID
    knowledge_ids: list[UUID]


class _Reply(NamedTuple):
    id: UUID
    content: str
    answered_id: UUID | None  # the user's turn that it answers


SELECT_CANDIDATES_BY_STATEMENT = Query(
    _Candidate,
    """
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
    """,
)
SELECT_CANDIDATES_BY_MESSAGE = Query(
    _Candidate,
    """
    SELECT m.id, array_agg(knowledge_id) AS knowledge_ids FROM ingest.published_messages m,
        LATERAL (SELECT DISTINCT knowledge_id FROM governance.echo_sessions
                 WHERE session_id = m.session_id OFFSET 0) s
    WHERE m.id = ANY (:ids) GROUP BY m.id
    """,
)
SELECT_REPLIES = Query(
    _Reply,
    """
    SELECT id, content, ingest.answered_turn(session_id, occurred_at, id) AS answered_id
    FROM ingest.published_messages WHERE id = ANY (:ids)
    """,
)


def _find_echoes(
    replies: Sequence[_Reply], statements_by_reply: Mapping[UUID, Sequence[MaskedStatement]]
) -> list[Mask]:
    masks = []
    for reply in replies:
        sentences = list(sentences_of(reply.content))
        for each in statements_by_reply[reply.id]:
            answers_it = any(span.observation_id == reply.answered_id for span in each.spans)
            repeats = each.pattern.overlaps if answers_it else each.pattern.is_echoed_by
            masks += [each.mask(reply.id, *span) for span, stems in sentences if repeats(stems)]
    return masks


async def _mask_echoes(
    uow: UnitOfWork, candidates: Sequence[_Candidate], statements: Mapping[UUID, MaskedStatement]
) -> bool:
    """Return whether any reply had an echo."""
    any_masked = False
    for at in range(0, len(candidates), REPLY_BATCH_SIZE):
        by_reply = {
            row.id: [statements[each] for each in row.knowledge_ids if each in statements]
            for row in candidates[at : at + REPLY_BATCH_SIZE]
        }
        replies = await uow.rows(SELECT_REPLIES, ids=list(by_reply))
        await add_masks(uow, masks := await asyncio.to_thread(_find_echoes, replies, by_reply))
        any_masked |= bool(masks)
    return any_masked


async def mask_stored_replies(uow: UnitOfWork, statements: Mapping[UUID, MaskedStatement]) -> None:
    """Mask the echoes of newly withheld statements in the replies that are already stored."""
    candidates = await uow.rows(SELECT_CANDIDATES_BY_STATEMENT, ids=list(statements))
    await _mask_echoes(uow, candidates, statements)


async def mask_new_replies(uow: UnitOfWork, message_ids: Sequence[UUID]) -> None:
    """Mask what these new replies repeat of statements that are already withheld."""
    if candidates := await uow.rows(SELECT_CANDIDATES_BY_MESSAGE, ids=message_ids):
        statements = await load_masked(uow, {k for row in candidates for k in row.knowledge_ids})
        if await _mask_echoes(uow, candidates, statements):
            queue_follow_up(uow)
