"""Accepts an erasure. One transaction deletes the durable rows, so no read can find them."""

import json
from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import Conflict
from memhouse.governance.v1 import erasure_pb2 as pb
from memhouse_governance.dream.repair import mend, reinstate
from memhouse_governance.erasure.extent import Extent, extent_of
from memhouse_governance.erasure.last_admin import require_another_admin
from memhouse_governance.erasure.mentions import Mentions, drop_notes_naming, mentions_of
from memhouse_governance.erasure.receipts import counts_for
from memhouse_governance.erasure.targets import Target, find_target
from memhouse_governance.gates.policy import waiting_state
from memhouse_governance.journal.journal import Journal
from memhouse_governance.journal.retraction import recount_support
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_jobs import queue
from memhouse_jobs.erasure_lock import exclusive_erasure_lock
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import Run
from memhouse_rpc.caller import Caller
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.service import Dependencies

COUNTED_AS = {"person": "people", "knowledge": "knowledge"}  # any other type takes an s

DELETIONS = [
    text(statement)
    for statement in (
        "DELETE FROM governance.provenance WHERE observation_id = ANY (:observations)",
        "DELETE FROM governance.provenance WHERE knowledge_id = ANY (:knowledge)",
        "DELETE FROM governance.knowledge WHERE id = ANY (:knowledge)",
        "DELETE FROM governance.masks WHERE observation_id = ANY (:observations)",
        """UPDATE governance.decisions SET note = NULL WHERE note IS NOT NULL
           AND (knowledge_id = ANY (:knowledge) OR actor = 'person:' || :person_id ::uuid)""",
        # Another document's section about the person is extracted again, without them.
        """DELETE FROM governance.staged_sections WHERE version_id = ANY (:version)
           OR position(convert_to(:person_id ::uuid::text, 'UTF8') IN extraction) > 0""",
        "DELETE FROM ledger.outbox WHERE run_id = ANY (:observations)",
        """UPDATE ledger.runs SET state = 'completed', finished_at = now(), last_error_class = NULL
           WHERE id = ANY (:observations) AND state <> 'completed'""",
        "SELECT ingest.erase(:message, :session, :version, :document, :person_id)",
    )
]
BEREFT = text("""
    SELECT k.id, heir.* FROM governance.knowledge k, LATERAL (
        SELECT state, outdated_by, outdated_at FROM governance.knowledge
        WHERE id = k.replaced_by LIMIT 1) heir
    WHERE replaced_by = ANY (:knowledge)
""")
SETS = text("""
    SELECT DISTINCT set_key FROM governance.knowledge
    WHERE id = ANY (:knowledge) AND set_key IS NOT NULL
""")
RIVALS = text("SELECT rival_id FROM governance.rivals WHERE knowledge_id = ANY (:knowledge)")
ADD_ERASURE = text("""
    INSERT INTO governance.erasures (id, of_type, of_id, actor, counts)
    VALUES (:id, :of_type, :of_id, :actor, :counts ::jsonb)
""")
ADD_ITEMS = BulkInsert(
    "governance.receipt_items",
    erasure_id="uuid",
    id="uuid",
    type="text",
    erased="boolean",
    start="integer",
)


async def erase(deps: Dependencies, request: pb.EraseRequest, caller: Caller) -> pb.EraseResponse:
    # Whatever is slow, or may refuse, comes before the Account is held up.
    async with deps.store.unit_of_work(caller.account_id) as uow:
        target = await find_target(uow, request, caller)
        await require_another_admin(uow, target)
        named = await mentions_of(uow, target.id) if target.type == "person" else {}
        if request.preview:
            extent = await extent_of(uow, target)
            counts = counts_for(caller, _counts(extent, _outside(extent, named)))
            return pb.EraseResponse(status=pb.ERASURE_STATUS_PREVIEW, counts=counts)
    erasure_id = new_id()
    async with exclusive_erasure_lock(deps.store, caller.account_id) as uow:
        if await find_target(uow, request, caller) != target:
            raise Conflict("Another erasure has just taken it.")
        await require_another_admin(uow, target)
        extent = await extent_of(uow, target)
        await _delete(uow, caller.actor, extent)
        numbers = await _record(uow, caller.actor, erasure_id, target, extent, named)
        await uow.commit()
    answer = pb.EraseResponse(
        erasure_id=str(erasure_id),
        status=pb.ERASURE_STATUS_PENDING,
        counts=counts_for(caller, numbers),
    )
    if target.id == caller.person_id:
        answer.receipt_token = deps.signer.for_receipt(caller.account_id, erasure_id)
    return answer


def _outside(extent: Extent, mentions: Mentions) -> Mentions:
    going = {id_ for ids in extent.items.values() for id_ in ids}
    return {id_: mention for id_, mention in mentions.items() if id_ not in going}


def _counts(extent: Extent, mentions: Mentions) -> dict[str, int]:
    erased = {COUNTED_AS.get(kind, f"{kind}s"): len(ids) for kind, ids in extent.items.items()}
    statements = sum(mention.type == "knowledge" for mention in mentions.values())
    return erased | {
        "keys": extent.keys,
        "documents_deleted": extent.documents_deleted,
        "knowledge_kept": len(extent.kept),
        "knowledge_mentions": statements,
        "mentions": len(mentions) - statements,
    }


async def _delete(uow: UnitOfWork, actor: str, extent: Extent) -> None:
    person_id = next(iter(extent.items["person"]), None)
    bereft = {row.id: row for row in await uow.rows(BEREFT, **extent.items)}
    set_keys = [row.set_key for row in await uow.rows(SETS, **extent.items)]
    rival_ids = [row.rival_id for row in await uow.rows(RIVALS, **extent.items)]
    if person_id:
        await drop_notes_naming(uow, person_id)
    for deletion in DELETIONS:
        await uow.execute(
            deletion, **extent.items, observations=extent.observations, person_id=person_id
        )
    await recount_support(uow, actor, extent.kept, after_erasure=True)
    # What was merged into an erased statement stands alone again. Curators judge their merges.
    journal, duplicates = Journal(uow, actor), []
    for each in await journal.lock(bereft):
        alone, heir = journal.stage(replace(each, replaced_by=None)), bereft[each.id]
        was_merged = each.state is State.SUPERSEDED and each.succession != "edited"
        if not (was_merged and each.corroboration) or heir.state == State.REJECTED:
            continue
        if each.succession == "consolidated" and heir.state in PLACED:
            duplicates.append(replace(alone, succession=None))
        elif each.succession == "consolidated" and heir.outdated_at:
            ending = {"outdated_by": heir.outdated_by, "outdated_at": heir.outdated_at}
            outdated = replace(alone, succession=None, **ending)
            journal.record_change(outdated, "outdated", {"by_id": heir.outdated_by})
        else:
            decision = Decision("a", "review", "successor_erased", waiting_state(alone))
            journal.decide(replace(alone, succession=None), decision)
    await reinstate(journal, duplicates)
    await mend(journal, [*extent.items["knowledge"], *extent.kept, *rival_ids], set_keys)


async def _record(
    uow: UnitOfWork,
    actor: str,
    erasure_id: UUID,
    target: Target,
    extent: Extent,
    named: Mentions,
) -> dict[str, int]:
    mentions = _outside(extent, named)
    counts = _counts(extent, mentions)
    of: Detail = {"of_type": target.type, "of_id": target.id}
    await uow.execute(ADD_ERASURE, id=erasure_id, actor=actor, counts=json.dumps(counts), **of)
    items: list[dict[str, object]] = [
        {"id": id_, "type": kind, "erased": True, "start": None}
        for kind, ids in extent.items.items()
        for id_ in ids
    ]
    items += [mention._asdict() | {"erased": False} for mention in mentions.values()]
    await uow.insert(ADD_ITEMS, [item | {"erasure_id": erasure_id} for item in items])
    queue.enqueue_at_commit(uow, Run(erasure_id, JobKind.ERASURE))
    detail: Detail = {**of, **counts}
    uow.audit(AuditEntry(actor, "erasure.accepted", erasure_id, detail=detail))
    return counts
