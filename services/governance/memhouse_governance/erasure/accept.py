"""Accepts an erasure. One transaction deletes the durable rows, so no read can find them."""

import json
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import Conflict, InvalidArgument
from memhouse.governance.v1 import erasure_pb2 as pb
from memhouse_governance.dream.repair import reinstate, repair_dependents
from memhouse_governance.erasure.last_admin import require_another_admin
from memhouse_governance.erasure.mentions import (
    SELECT_PERSON,
    Mentions,
    drop_notes_naming,
    find_mentions,
    names_person,
)
from memhouse_governance.erasure.plan import ErasurePlan, plan_erasure
from memhouse_governance.erasure.receipts import visible_counts
from memhouse_governance.erasure.targets import ErasureTarget, find_target
from memhouse_governance.gates.policy import waiting_state
from memhouse_governance.journal.journal import Journal
from memhouse_governance.journal.retraction import recount_support
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.fact_events import emit_erased
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_jobs import queue
from memhouse_jobs.erasure_lock import exclusive_erasure_lock
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import Run
from memhouse_rpc.caller import Caller
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.service import Dependencies

COUNT_NAMES = {"person": "people", "knowledge": "knowledge"}  # any other type takes an s
REFERENCE_NAMES_PERSON = (
    "reference names the person, and the receipt would keep it. Use a ticket's number instead."
)


class _Predecessor(NamedTuple):
    """A statement that an erased one had replaced. The columns after `id` are the erased one's."""

    id: UUID
    state: str
    outdated_by: UUID | None
    outdated_at: datetime | None


DELETIONS = [
    Statement(statement)
    for statement in (
        "DELETE FROM governance.provenance WHERE observation_id = ANY (:observations)",
        "DELETE FROM governance.provenance WHERE knowledge_id = ANY (:knowledge)",
        "DELETE FROM governance.knowledge WHERE id = ANY (:knowledge)",
        "DELETE FROM governance.masks WHERE observation_id = ANY (:observations)",
        "DELETE FROM governance.stale_spans WHERE version_id = ANY (:version)",
        """UPDATE governance.decision_rows SET note = NULL WHERE note IS NOT NULL
           AND (knowledge_id = ANY (:knowledge) OR actor = 'person:' || :person_id ::uuid)""",
        # Another document's section about the person is extracted again, without them.
        """DELETE FROM governance.staged_sections WHERE version_id = ANY (:version)
           OR position(convert_to(:person_id ::uuid::text, 'UTF8') IN extraction) > 0""",
        # Runs are locked in order, and before their jobs, or this could deadlock with a requeue.
        f"""UPDATE ledger.runs SET state = 'completed', finished_at = now(), last_error_class = NULL
            WHERE id = ANY (ARRAY(
                SELECT id FROM ledger.runs WHERE id = ANY (:observations) AND state <> 'completed'
                ORDER BY {queue.RUN_LOCK_ORDER} FOR UPDATE))""",
        "DELETE FROM ledger.outbox WHERE run_id = ANY (:observations)",
        "SELECT ingest.erase_from_containers(:version, :document)",
        "SELECT ingest.erase(:message, :session, :version, :document, :person_id)",
    )
]
# What led to an erased statement that had been corrected now leads to the correction that stays.
BYPASS_ERASED_CORRECTIONS = Statement("""
    WITH RECURSIVE erased AS (
        SELECT id, replaced_by FROM governance.knowledge
        WHERE id = ANY (:knowledge) AND succession = 'corrected' AND replaced_by IS NOT NULL
    ), heirs (id, heir_id) AS (
        SELECT id, replaced_by FROM erased WHERE replaced_by <> ALL (:knowledge)
        UNION
        SELECT erased.id, heir_id FROM erased JOIN heirs ON heirs.id = erased.replaced_by)
    UPDATE governance.knowledge k
    SET replaced_by = coalesce((SELECT heir_id FROM heirs WHERE id = k.replaced_by
                                AND k.succession = 'corrected'), replaced_by),
        outdated_by = coalesce((SELECT heir_id FROM heirs WHERE id = k.outdated_by), outdated_by)
    WHERE replaced_by = ANY (ARRAY(SELECT id FROM heirs))
       OR outdated_by = ANY (ARRAY(SELECT id FROM heirs))
""")
SELECT_PREDECESSORS = Query(
    _Predecessor,
    """
    SELECT k.id, successor.* FROM governance.knowledge k, LATERAL (
        SELECT state, outdated_by, outdated_at FROM governance.knowledge
        WHERE id = k.replaced_by LIMIT 1) successor
    WHERE replaced_by = ANY (:knowledge)
""",
)
SELECT_SET_KEYS = Query(
    bytes,
    """
    SELECT DISTINCT set_key FROM governance.knowledge
    WHERE id = ANY (:knowledge) AND set_key IS NOT NULL
""",
)
SELECT_RIVAL_IDS = Query(
    UUID, "SELECT rival_id FROM governance.rivals WHERE knowledge_id = ANY (:knowledge)"
)
INSERT_ERASURE = Statement("""
    INSERT INTO governance.erasures (id, of_type, of_id, actor, counts, reference)
    VALUES (:id, :of_type, :of_id, :actor, :counts ::jsonb, :reference)
""")
INSERT_RECEIPT_ITEMS = BulkInsert(
    "governance.receipt_items",
    erasure_id="uuid",
    id="uuid",
    type="text",
    erased="boolean",
    start="integer",
)


async def erase(deps: Dependencies, request: pb.EraseRequest, caller: Caller) -> pb.EraseResponse:
    reference = request.reference.strip() or None
    # Slow scans and refusals come first, because the exclusive lock stops the Account's writes.
    async with deps.store.unit_of_work(caller.account_id) as uow:
        target = await find_target(uow, request, caller)
        await require_another_admin(uow, target)
        if reference and target.type == "person" and await names_person(uow, reference, target.id):
            raise InvalidArgument(REFERENCE_NAMES_PERSON, "reference")
        all_mentions = await find_mentions(uow, target.id) if target.type == "person" else {}
        if request.preview:
            plan = await plan_erasure(uow, target)
            preview = visible_counts(caller, _counts(plan, _surviving_mentions(plan, all_mentions)))
            person = await uow.row(SELECT_PERSON, id=target.id)
            return pb.EraseResponse(
                status=pb.ERASURE_STATUS_PREVIEW,
                counts=preview,
                peer_name=person.name if person else None,
            )
    erasure_id = new_id()
    async with exclusive_erasure_lock(deps.store, caller.account_id) as uow:
        if await find_target(uow, request, caller) != target:
            raise Conflict("Another erasure has just taken it.")
        await require_another_admin(uow, target)
        plan = await plan_erasure(uow, target)
        await emit_erased(uow, plan.items["knowledge"], erasure_id)
        await _delete(uow, caller.actor, plan)
        counts = await _record(uow, caller.actor, erasure_id, target, plan, all_mentions, reference)
        await uow.commit()
    answer = pb.EraseResponse(
        erasure_id=str(erasure_id),
        status=pb.ERASURE_STATUS_PENDING,
        counts=visible_counts(caller, counts),
    )
    if target.id == caller.person_id:
        answer.receipt_token = deps.signer.for_receipt(caller.account_id, erasure_id)
    return answer


def _surviving_mentions(plan: ErasurePlan, mentions: Mentions) -> Mentions:
    erased = {id_ for ids in plan.items.values() for id_ in ids}
    return {id_: mention for id_, mention in mentions.items() if id_ not in erased}


def _counts(plan: ErasurePlan, mentions: Mentions) -> dict[str, int]:
    erased = {COUNT_NAMES.get(kind, f"{kind}s"): len(ids) for kind, ids in plan.items.items()}
    statements = sum(mention.type == "knowledge" for mention in mentions.values())
    return erased | {
        "keys": plan.keys,
        "documents_deleted": plan.documents_deleted,
        "containers_kept": plan.containers_kept,
        "knowledge_kept": len(plan.kept),
        "knowledge_mentions": statements,
        "mentions": len(mentions) - statements,
    }


async def _delete(uow: UnitOfWork, actor: str, plan: ErasurePlan) -> None:
    person_id = next(iter(plan.items["person"]), None)
    await uow.execute(BYPASS_ERASED_CORRECTIONS, knowledge=plan.items["knowledge"])
    predecessors = {row.id: row for row in await uow.rows(SELECT_PREDECESSORS, **plan.items)}
    set_keys = await uow.rows(SELECT_SET_KEYS, **plan.items)
    rival_ids = await uow.rows(SELECT_RIVAL_IDS, **plan.items)
    if person_id:
        await drop_notes_naming(uow, person_id)
    for deletion in DELETIONS:
        await uow.execute(
            deletion, **plan.items, observations=plan.observations, person_id=person_id
        )
    await recount_support(uow, actor, plan.kept, after_erasure=True)
    # What was merged into an erased statement, or corrected by it, stands alone again. Curators
    # judge their merges.
    journal, duplicates = Journal(uow, actor), []
    for each in await journal.lock(predecessors):
        alone, successor = journal.stage(replace(each, replaced_by=None)), predecessors[each.id]
        was_merged = each.state is State.SUPERSEDED and each.succession != "edited"
        if not (was_merged and each.corroboration) or successor.state == State.REJECTED:
            continue
        is_corrected = each.succession == "corrected"
        is_automatic = is_corrected or each.succession == "consolidated"
        if is_automatic and (
            successor.state in PLACED or (is_corrected and not successor.outdated_at)
        ):
            duplicates.append(replace(alone, succession=None))
        elif is_automatic and successor.outdated_at:
            outdated = replace(
                alone,
                succession=None,
                outdated_by=successor.outdated_by,
                outdated_at=successor.outdated_at,
            )
            journal.record_change(outdated, "outdated", {"by_id": successor.outdated_by})
        else:
            decision = Decision("a", "review", "successor_erased", waiting_state(alone))
            journal.decide(replace(alone, succession=None), decision)
    await reinstate(journal, duplicates)
    await repair_dependents(journal, [*plan.items["knowledge"], *plan.kept, *rival_ids], set_keys)


async def _record(
    uow: UnitOfWork,
    actor: str,
    erasure_id: UUID,
    target: ErasureTarget,
    plan: ErasurePlan,
    all_mentions: Mentions,
    reference: str | None,
) -> dict[str, int]:
    """Write the receipt, queue the purge, and return the counts."""
    mentions = _surviving_mentions(plan, all_mentions)
    counts = _counts(plan, mentions)
    of: Detail = {"of_type": target.type, "of_id": target.id}
    await uow.execute(
        INSERT_ERASURE,
        id=erasure_id,
        actor=actor,
        counts=json.dumps(counts),
        reference=reference,
        **of,
    )
    items: list[dict[str, object]] = [
        {"id": id_, "type": kind, "erased": True, "start": None}
        for kind, ids in plan.items.items()
        for id_ in ids
    ]
    items += [mention._asdict() | {"erased": False} for mention in mentions.values()]
    await uow.insert(INSERT_RECEIPT_ITEMS, [item | {"erasure_id": erasure_id} for item in items])
    queue.enqueue_at_commit(uow, Run(erasure_id, JobKind.ERASURE))
    detail: Detail = {**of, **counts}
    uow.audit(AuditEntry(actor, "erasure.accepted", erasure_id, detail=detail))
    return counts
