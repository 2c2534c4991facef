"""Replaces a Peer's say in a statement with their new text. The old wording was never true."""

import json
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.errors import Conflict, InvalidArgument, NotFound
from memhouse.wire.metadata import Metadata
from memhouse_governance.changes.contradiction_edges import add_contradiction
from memhouse_governance.changes.own_part import own_part
from memhouse_governance.changes.reworded_dates import reworded_valid_time
from memhouse_governance.given.messages import GivenMessage, is_shared_scope
from memhouse_governance.given.own_statement import NOT_THEIRS, OwnStatement
from memhouse_governance.given.statements import store_given
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.identity import normalised
from memhouse_governance.knowledge.rows import StatementText, load_texts
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import LAPSED, PLACED, WAITING, State
from memhouse_rpc.caller import Caller
from memhouse_rpc.item_filter import statement_tag_columns
from memhouse_rpc.stored_tags import StoredTags
from memhouse_rpc.wire_values import at_offset
from memhouse_store.sql import Query, Statement

MAX_STATEMENT_CHARS = 1000  # a note may be longer
CORRECTABLE = PLACED | WAITING | LAPSED | {State.CONTESTED}
CORRECT = Decision(None, "correct", "speaker", State.SUPERSEDED)


class _Inherited(NamedTuple):
    tags: list[str]
    metadata: Metadata


SELECT_INHERITED = Query(
    _Inherited, f"SELECT {statement_tag_columns('k')} FROM (SELECT :id ::uuid AS id) k"
)
# Saying one of its duplicates again would otherwise only support the corrected wording.
RELEASE_DUPLICATES = Statement("""
    UPDATE governance.knowledge SET identity = sha256(identity || uuid_send(id))
    WHERE replaced_by = :id AND succession IN ('merged', 'consolidated') AND state = 'superseded'
""")
SELECT_ENDED_RIVALS = Query(
    UUID,
    """
    SELECT rival_id FROM governance.contradictions WHERE knowledge_id = :id AND NOT is_later
       AND (SELECT state = 'superseded' FROM governance.knowledge WHERE id = rival_id)
    """,
)


async def correct(own: OwnStatement, typed: str, caller: Caller) -> UUID:
    """Return the id of the statement that has the new text."""
    journal, uow = own.journal, own.journal.uow
    wording = typed if own.knowledge.note_by else " ".join(typed.split())
    if len(wording) > MAX_STATEMENT_CHARS and not own.knowledge.note_by:
        raise InvalidArgument(f"text may have at most {MAX_STATEMENT_CHARS:,} characters.", "text")
    old = await _through_merges(journal, own.knowledge)
    if old.forgotten_at or (row := await own.access.visible_row(old.id)) is None:
        raise NotFound(NOT_THEIRS)
    if repeated_id := await _already_says(journal, old, wording):
        return repeated_id
    _require_correctable(old)
    if old.owner_id != own.peer_id:  # others will read it
        caller.require(PERMISSION_INGEST, own.access.path, "knowledge_id")
    is_shared = old.owner_id is None and await is_shared_scope(uow, own.access.path)
    now = at_offset(max(journal.now, old.last_said_at), row.utc_offset)
    text = await _new_text(journal, old, wording, now)
    part = await own_part(journal, old, own.peer_id)
    message = GivenMessage(
        "correction",
        own.access.path,
        await replace(own, knowledge=part).session_id(),
        own.peer_id,
        wording,
        now,
        old.note_by,
        is_shared,
        await _tags_of(part, own),
        # Correcting a statement that has expired says it anew.
        expires_at=old.expires_at if old.expires_at and old.expires_at > journal.now else None,
    )
    # The old row is ended first, so that it gives up its identity if only letter case changes.
    ended = replace(part, approved_target=None, deferred_until=None, succession="corrected")
    journal.decide(ended, CORRECT)
    await journal.flush()
    await uow.execute(RELEASE_DUPLICATES, id=part.id)
    new_id = await store_given(uow, caller.actor, message, text, part)
    await _link(journal, old, part.id, new_id)
    return new_id


async def _through_merges(journal: Journal, knowledge: Knowledge) -> Knowledge:
    """The caller may have an id from before dream-time merged the statement into a duplicate."""
    while knowledge.replaced_by and knowledge.succession in ("merged", "consolidated"):
        (survivor,) = await journal.lock([knowledge.replaced_by])
        if survivor.owner_id != knowledge.owner_id or not knowledge.said_by & (
            survivor.said_by | survivor.echoed_by
        ):
            break
        knowledge = survivor
    return knowledge


async def _already_says(journal: Journal, old: Knowledge, wording: str) -> UUID | None:
    """The statement, or its correction, if that has this text. A repeated request gets it."""
    current_id = old.replaced_by if old.succession == "corrected" else old.id
    if current_id is None or (current_id == old.id and old.state not in PLACED | WAITING):
        return None
    (current,) = await load_texts(journal.uow, [current_id])
    # A correction that merged with a stored statement has that one's spelling.
    is_merged = current_id != old.id and not old.note_by
    is_same = normalised(current.statement) == normalised(wording) and is_merged
    return current_id if is_same or current.statement == wording else None


def _require_correctable(old: Knowledge) -> None:
    if old.derivation:
        raise Conflict(
            "An aggregate or a deduction follows its inputs. Correct those, or forget it."
        )
    if old.state is State.SUPERSEDED:
        raise Conflict("It has been replaced. Its history has the statement to correct instead.")
    if old.state not in CORRECTABLE:
        raise Conflict(f"You cannot correct a statement that is {old.state}.")


async def _new_text(journal: Journal, old: Knowledge, wording: str, now: datetime) -> StatementText:
    (text,) = await load_texts(journal.uow, [old.id])
    start, end = reworded_valid_time(text, wording, old.said_at.astimezone(now.tzinfo), now)
    return text._replace(statement=wording, relevant_from=start, relevant_until=end)


async def _tags_of(part: Knowledge, own: OwnStatement) -> StoredTags:
    tags, metadata = await own.journal.uow.one(
        SELECT_INHERITED, id=part.id, reader=own.peer_id, scopes=[part.scope_id]
    )
    return StoredTags(
        json.dumps(tags) if tags else None, json.dumps(metadata) if metadata else None
    )


async def _link(journal: Journal, old: Knowledge, part_id: UUID, new_id: UUID) -> None:
    """Make the new statement the part's successor, and have it contradict each earlier wording.

    That marks their messages in search, and what others still say of the old statement. No search
    returns a note's messages, so a note that is rewritten often need not visit all its wordings.
    """
    rival_ids = [] if old.note_by else await journal.uow.rows(SELECT_ENDED_RIVALS, id=old.id)
    earlier_ids = {old.id, part_id, *rival_ids}
    locked = {each.id: each for each in await journal.lock([new_id, *earlier_ids])}
    new = locked.pop(new_id)
    locked[part_id] = journal.record_change(
        replace(locked[part_id], replaced_by=new_id), "corrected", {"by_id": new_id}
    )
    for earlier in locked.values():
        _, new = await add_contradiction(journal, earlier, new, "correction")
    await journal.flush()
