"""The decisions that leave a statement's wording alone: all but edit and merge."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE
from memhouse.errors import Conflict, InvalidArgument, PermissionDenied
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.dream.contradictions import dismiss, later_rivals, outdated
from memhouse_governance.gates.policy import lacks_consent
from memhouse_governance.knowledge.statement import TARGETS, Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_governance.review.case import Case
from memhouse_rpc.wire_values import enum_word, parse_time

DEFERRAL = timedelta(weeks=1)
BEYOND_APPROVAL = (State.SUPERSEDED, State.REDACTED, State.RETRACTED)

IS_PRIVATE = text("SELECT ingest.is_private(:id) AS private")


def _future(case: Case, field: str) -> datetime | None:
    moment = parse_time(getattr(case.request, field), field)
    if moment and moment <= case.gatekeeper.journal.now:
        raise InvalidArgument(f"{field} must be in the future.", field)
    return moment


def _cleared(case: Case, knowledge: Knowledge, target: str) -> Knowledge:
    if target == "account" and not case.caller.may(PERMISSION_CURATE):
        raise PermissionDenied("Only a curator of / can place a statement at account level.")
    nobody_to_ask = not (knowledge.subject_id or case.gatekeeper.rules.automatic_consent)
    if nobody_to_ask and lacks_consent(knowledge, target):
        raise Conflict(
            "It is personal, and about somebody who cannot be asked for consent. "
            "Reject it. Edit its sensitivity only if it is not personal after all."
        )
    return replace(knowledge, approved_target=target)


def approved(case: Case, knowledge: Knowledge) -> Knowledge:
    knowledge = replace(
        _cleared(case, knowledge, knowledge.wanted_target),
        revalidate_after=_future(case, "revalidate_after") or knowledge.revalidate_after,
        expires_at=_future(case, "expires_at") or knowledge.expires_at,
    )
    knowledge = case.record(knowledge, gate="a", verdict="approve")
    return case.gatekeeper.reevaluate(knowledge, "approved")


async def approve(case: Case) -> Knowledge:
    knowledge = case.knowledge
    if knowledge.effective_state in BEYOND_APPROVAL:
        raise case.not_in_this_state()
    if not (knowledge.has_rivals and (knowledge.state in PLACED or knowledge.outdated_at)):
        return approved(case, knowledge)
    return case.gatekeeper.set_dates(approved(case, await dismiss(case.located.uow, knowledge)))


async def supersede(case: Case) -> Knowledge:
    if case.knowledge.state not in PLACED:
        raise case.not_in_this_state()
    if not (rivals := await later_rivals(case.located.uow, case.knowledge)):
        raise Conflict("No later statement contradicts it.", "action")
    return case.record(outdated(case.knowledge, rivals[0]), State.SUPERSEDED)


async def promote(case: Case) -> Knowledge:
    knowledge, target = case.knowledge, enum_word(knowledge_pb2.Target, case.request.target)
    if target not in ("scope", "account"):
        raise InvalidArgument("target must be scope or account.", "target")
    if knowledge.state not in PLACED:
        raise case.not_in_this_state()
    if target == knowledge.wanted_target or TARGETS.index(target) <= TARGETS.index(
        knowledge.target
    ):
        raise Conflict("The statement is already cleared for that level.", "target")
    if case.gatekeeper.rules.rule_for(replace(knowledge, target=target)).gate_a == "auto_reject":
        raise Conflict("The rule for that level rejects such a statement.", "target")
    uow = case.located.uow
    if target == "account" and (await uow.one(IS_PRIVATE, id=knowledge.scope_id)).private:
        raise Conflict("Nothing in a private scope is shown outside it.", "target")
    return case.gatekeeper.evaluate(case.record(_cleared(case, knowledge, target), gate="b"))


async def reject(case: Case) -> Knowledge:
    return case.record(replace(case.knowledge, approved_target=None), State.REJECTED, "a")


async def defer(case: Case) -> Knowledge:
    now, knowledge = case.gatekeeper.journal.now, case.knowledge
    if not case.waits:
        raise case.not_in_this_state()
    if (knowledge.deferred_until or now) > now and not case.request.HasField("revision"):
        raise Conflict(
            f"It is already deferred. To change that, send its revision, {knowledge.revision}.",
            "revision",
        )
    until = _future(case, "deferred_until") or now + DEFERRAL
    return case.record(replace(knowledge, deferred_until=until))
