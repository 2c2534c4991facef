"""The governance lane's run. It carries on from decisions, and is safe to repeat.

It places what has gained consent, mends what dream-time had made of a statement, opens and closes
questions, and has words indexed again that were masked or unmasked.
"""

import time
from dataclasses import dataclass, replace
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_FOLLOW_UP
from memhouse.projection.v1 import projection_pb2
from memhouse_governance.dream.repair import mend
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.policy import lacks_consent, needs_consent
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.scope_lock import lock_scope
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, QUESTIONED, State
from memhouse_jobs.erasure_lock import exclusive_erasure_lock
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Outcome
from memhouse_store.ids import new_id
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

STATEMENTS_AT_ONCE = 200
MASKS_AT_ONCE = 50
SLICE_SECONDS = 10  # then other Accounts' runs go first

# After an import, a statement waits until its documents have their chunks again.
DUE = text("""
    SELECT id, scope_id, set_key, has_rivals FROM governance.knowledge k
    WHERE follow_up AND CASE WHEN document_ids = '{}' THEN true ELSE NOT EXISTS (
        SELECT FROM governance.published_support WHERE knowledge_id = k.id AND document_id NOTNULL
           AND NOT EXISTS (SELECT FROM document.published_parses WHERE version_id = observation_id))
        END
    ORDER BY id LIMIT :size
""")
CLOSE_QUESTIONS = text("""
    UPDATE governance.questions q SET outcome = 'overtaken'
    FROM unnest(:ids ::uuid[], :states ::text[]) AS k (id, state)
    WHERE q.knowledge_id = k.id AND q.knowledge_id = ANY (:ids) AND outcome IS NULL
      AND about_state IS DISTINCT FROM k.state
""")
OPEN_QUESTIONS = text("""
    INSERT INTO governance.questions (id, knowledge_id, subject_id, about_state)
    SELECT * FROM unnest(:new_ids ::uuid[], :ids ::uuid[], :subjects ::uuid[], :states ::text[])
        AS k (new_id, id, subject_id, state)
    WHERE state IS NOT NULL AND NOT EXISTS (
        SELECT FROM governance.questions WHERE knowledge_id = k.id AND outcome IS NULL)
""")
CONFIRMED = text("""
    SELECT knowledge_id FROM governance.decisions
    WHERE knowledge_id = ANY (:ids) AND verdict = 'confirm'
""")
# A question that was answered is not asked again about the same contradiction.
CONTRADICTED = text("""
    SELECT knowledge_id FROM governance.rivals r
    WHERE knowledge_id = ANY (:ids) AND is_later AND is_placed AND NOT EXISTS (
        SELECT FROM governance.questions q
        WHERE q.knowledge_id = r.knowledge_id AND outcome = 'confirmed' AND asked_at > found_at)
""")
UNINDEXED = text("""
    SELECT observation_id, span_start, span_end, lifted,
           observation_id || document.chunks_spanning(observation_id, span_start, span_end) AS items
    FROM governance.masks WHERE NOT indexed LIMIT :size
""")
# One that has been lifted, or put back, since it was read is still due.
_READ = """observation_id = ANY (:ids) AND (observation_id, span_start, span_end, lifted) IN (
    SELECT * FROM unnest(:ids ::uuid[], :starts ::int[], :ends ::int[], :lifted ::bool[]))"""
INDEXED = text(f"""
    WITH dropped AS (DELETE FROM governance.masks WHERE lifted AND {_READ})
    UPDATE governance.masks SET indexed = true WHERE NOT lifted AND {_READ}
""")


@dataclass(frozen=True)
class FollowUp:
    deps: Dependencies

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_FOLLOW_UP)
        deadline = time.monotonic() + SLICE_SECONDS
        for step in (self._follow_statements, self._unindex_masks):
            while await step(job):
                if time.monotonic() >= deadline:
                    raise Snooze(0)
        return {}

    async def _follow_statements(self, job: Job) -> bool:
        async with self.deps.store.unit_of_work(job.caller.account_id, erasure_lock=True) as uow:
            if not (due := await uow.rows(DUE, size=STATEMENTS_AT_ONCE)):
                return False
            dreamt = [row for row in due if row.set_key or row.has_rivals]
            for scope_id in sorted({row.scope_id for row in due}):
                await lock_scope(
                    uow, scope_id, exclusive=any(r.scope_id == scope_id for r in dreamt)
                )
            journal = Journal(uow, job.caller.actor)
            statements = await journal.lock([row.id for row in due])
            scope_ids = {k.scope_id for k in statements if _hangs_on_consent(k) or _came_down(k)}
            keepers = {s: await Gatekeeper.for_scope(journal, s) for s in scope_ids}
            followed = []
            for each in statements:
                if _came_down(each):
                    each = keepers[each.scope_id].evaluate(each)
                elif _hangs_on_consent(each):
                    each = _placed_on_consent(keepers[each.scope_id], each)
                followed.append(journal.stage(replace(each, follow_up=False)))
            await _tend_questions(journal, followed)
            await journal.flush()
            if dreamt:
                set_keys = {row.set_key for row in dreamt if row.set_key}
                await mend(journal, [row.id for row in dreamt], set_keys)
            await uow.commit()
        return True

    async def _unindex_masks(self, job: Job) -> bool:
        store, account_id = self.deps.store, job.caller.account_id
        async with store.unit_of_work(account_id) as uow:
            if not (masks := await uow.rows(UNINDEXED, size=MASKS_AT_ONCE)):
                return False
        # An attempt that read the words before they were masked must not index them afterwards.
        async with exclusive_erasure_lock(store, account_id, [JobKind.REFRESH]) as uow:
            await uow.commit()
        items = {str(item) for mask in masks for item in mask.items}
        request = projection_pb2.ReindexRequest(item_ids=items)
        await self.deps.channels.call(request, projection_pb2.ReindexResponse, job.token)
        async with store.unit_of_work(account_id) as uow:
            ids, starts, ends, lifted, _ = zip(*masks, strict=True)
            await uow.execute(INDEXED, ids=ids, starts=starts, ends=ends, lifted=lifted)
            await uow.commit()
        return True


def _came_down(knowledge: Knowledge) -> bool:
    """It was waiting for a wider level when it was returned to its conversation."""
    return knowledge.state is State.HELD and knowledge.target == "peer"


def _hangs_on_consent(knowledge: Knowledge) -> bool:
    wanted = knowledge.wanted_target
    waits = knowledge.state is State.HELD or (
        knowledge.state in PLACED and wanted != knowledge.target
    )
    return waits and needs_consent(knowledge, wanted)


def _placed_on_consent(gatekeeper: Gatekeeper, knowledge: Knowledge) -> Knowledge:
    wanted = knowledge.wanted_target
    if lacks_consent(knowledge, wanted) and not gatekeeper.can_consent_automatically(knowledge):
        return knowledge
    return gatekeeper.evaluate(knowledge)


async def _tend_questions(journal: Journal, statements: list[Knowledge]) -> None:
    ids = [knowledge.id for knowledge in statements]
    confirmed: set[UUID] = {row.knowledge_id for row in await journal.uow.rows(CONFIRMED, ids=ids)}
    contradicted = {row.knowledge_id for row in await journal.uow.rows(CONTRADICTED, ids=ids)}

    def in_question(knowledge: Knowledge) -> State | None:
        if knowledge.state is State.PROVISIONAL and knowledge.id in confirmed:
            return None  # it now waits for a curator alone
        in_doubt = knowledge.state is State.ACTIVE and knowledge.id in contradicted
        is_open = in_doubt or knowledge.state in QUESTIONED
        return knowledge.state if knowledge.subject_id and is_open else None

    states = list(map(in_question, statements))
    await journal.uow.execute(CLOSE_QUESTIONS, ids=ids, states=states)
    await journal.uow.execute(
        OPEN_QUESTIONS,
        new_ids=[new_id() for _ in ids],
        ids=ids,
        subjects=[knowledge.subject_id for knowledge in statements],
        states=states,
    )
