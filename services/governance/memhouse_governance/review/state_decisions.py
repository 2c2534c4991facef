"""The decisions that leave a statement's wording alone: approve, promote, reject and defer."""

from dataclasses import replace
from datetime import datetime, timedelta

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE
from memhouse.errors import Conflict, InvalidArgument, PermissionDenied
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.dream.contradictions import dismiss_contradictions
from memhouse_governance.gates.policy import lacks_consent
from memhouse_governance.knowledge.statement import TARGETS, Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_governance.review.edited_secrets import release_edited_secrets
from memhouse_governance.review.review import Review
from memhouse_rpc.wire_values import enum_word, parse_time
from memhouse_store.sql import Query

DEFAULT_DEFERRAL = timedelta(weeks=1)
NOT_APPROVABLE = (State.SUPERSEDED, State.REDACTED, State.RETRACTED)

IS_PRIVATE_SCOPE = Query(bool, "SELECT ingest.is_private(:id)")


def _future_time(review: Review, field: str) -> datetime | None:
    moment = parse_time(getattr(review.request, field), field)
    if moment and moment <= review.gatekeeper.journal.now:
        raise InvalidArgument(f"{field} must be in the future.", field)
    return moment


def _with_approved_target(review: Review, knowledge: Knowledge, target: str) -> Knowledge:
    if target == "account" and not review.caller.may(PERMISSION_CURATE):
        raise PermissionDenied("Only a curator of / can place a statement at account level.")
    nobody_to_ask = not (knowledge.subject_id or review.gatekeeper.rules.automatic_consent)
    if nobody_to_ask and lacks_consent(knowledge, target):
        raise Conflict(
            "It is personal, and about somebody who cannot be asked for consent. "
            "Reject it. Edit its sensitivity only if it is not personal after all."
        )
    return replace(knowledge, approved_target=target)


def record_approval(review: Review, knowledge: Knowledge) -> Knowledge:
    """Record the approval, and run the gates again."""
    knowledge = replace(
        _with_approved_target(review, knowledge, knowledge.wanted_target),
        revalidate_after=_future_time(review, "revalidate_after") or knowledge.revalidate_after,
        expires_at=_future_time(review, "expires_at") or knowledge.expires_at,
    )
    knowledge = review.record(knowledge, gate="a", verdict="approve")
    return review.gatekeeper.reevaluate(knowledge, "approved")


async def approve(review: Review) -> Knowledge:
    """Approving a contradicted statement also says that both sides hold."""
    knowledge = review.knowledge
    if knowledge.effective_state in NOT_APPROVABLE:
        raise review.wrong_state_error()
    await release_edited_secrets(review, review.row.statement)
    if not (knowledge.has_rivals and (knowledge.state in PLACED or knowledge.outdated_at)):
        return record_approval(review, knowledge)
    return review.gatekeeper.set_dates(
        record_approval(review, await dismiss_contradictions(review.statement.uow, knowledge))
    )


async def promote(review: Review) -> Knowledge:
    knowledge, target = review.knowledge, enum_word(knowledge_pb2.Target, review.request.target)
    if target not in ("scope", "account"):
        raise InvalidArgument("target must be scope or account.", "target")
    if knowledge.kind == "instruction":
        raise Conflict("An instruction is only for the assistant of whoever gave it.", "action")
    if knowledge.state not in PLACED:
        raise review.wrong_state_error()
    if target == knowledge.wanted_target or TARGETS.index(target) <= TARGETS.index(
        knowledge.target
    ):
        raise Conflict("The statement is already cleared for that level.", "target")
    if review.gatekeeper.rules.rule_for(replace(knowledge, target=target)).gate_a == "auto_reject":
        raise Conflict("The rule for that level rejects such a statement.", "target")
    uow = review.statement.uow
    if target == "account" and await uow.one(IS_PRIVATE_SCOPE, id=knowledge.scope_id):
        raise Conflict("Nothing in a private scope is shown outside it.", "target")
    return review.gatekeeper.evaluate(
        review.record(_with_approved_target(review, knowledge, target), gate="b")
    )


async def reject(review: Review) -> Knowledge:
    return review.record(replace(review.knowledge, approved_target=None), State.REJECTED, "a")


async def defer(review: Review) -> Knowledge:
    now, knowledge = review.gatekeeper.journal.now, review.knowledge
    if not review.awaits_review:
        raise review.wrong_state_error()
    if (knowledge.deferred_until or now) > now and not review.request.HasField("revision"):
        raise Conflict(
            f"It is already deferred. To change that, send its revision, {knowledge.revision}.",
            "revision",
        )
    until = _future_time(review, "deferred_until") or now + DEFAULT_DEFERRAL
    return review.record(replace(knowledge, deferred_until=until))
