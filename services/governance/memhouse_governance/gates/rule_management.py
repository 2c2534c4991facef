"""Lists, writes and retires gate rules. Every version is kept, as decisions name it."""

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE, PERMISSION_INSPECT
from memhouse.errors import Conflict, PermissionDenied
from memhouse.governance.v1 import explanation_pb2, knowledge_pb2
from memhouse.governance.v1 import review_pb2 as pb
from memhouse_governance.gates.rules import ADD
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_reach
from memhouse_rpc.wire_values import (
    Page,
    ProtoEnum,
    enum_number,
    enum_word,
    format_time,
    not_found,
    parse_id,
)
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.ids import new_id
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

WORDS: dict[str, ProtoEnum] = {
    "target": knowledge_pb2.Target,
    "sensitivity": knowledge_pb2.Sensitivity,
    "gate_a": explanation_pb2.GateA,
    "minimum_evidence": knowledge_pb2.Evidence,
    "gate_b": explanation_pb2.GateB,
}
AS_STORED = (
    *("version", "scope_path", "actor"),
    *("minimum_corroboration", "revalidate_days", "expire_days", "auto_supersede"),
)

PATHS = text("SELECT DISTINCT scope_path FROM governance.rules WHERE scope_path IS NOT NULL")
PAGE = text("""
    SELECT * FROM governance.rules
    WHERE (scope_path IS NULL OR scope_path = ANY (:paths)) AND (:retired OR retired_at IS NULL)
      AND id > :after ORDER BY id LIMIT :fetch
""")
LATEST = text("""
    SELECT id, version, retired_at FROM governance.rules
    WHERE scope_id IS NOT DISTINCT FROM :scope_id
      AND target = :target AND sensitivity = :sensitivity
    ORDER BY version DESC, id DESC LIMIT 1
""")
FIND = text("SELECT * FROM governance.rules WHERE id = :id")
RETIRE = text("UPDATE governance.rules SET retired_at = coalesce(retired_at, now()) WHERE id = :id")

IS_AUTOMATIC = text("SELECT true FROM governance.automatic_consent")
DECLARE = text("INSERT INTO governance.automatic_consent DEFAULT VALUES ON CONFLICT DO NOTHING")
TAKE_BACK = text("DELETE FROM governance.automatic_consent")
FOLLOW_UP = text("""
    UPDATE governance.knowledge SET follow_up = true
    WHERE sensitivity IN ('personal', 'restricted')
      AND (state = 'held' OR approved_target <> target)
""")


def rule_message(row: Row) -> explanation_pb2.Rule:
    return explanation_pb2.Rule(
        id=str(row.id),
        created_at=row.created_at.isoformat(),
        retired_at=format_time(row.retired_at),
        **{name: enum_number(enum, getattr(row, name)) for name, enum in WORDS.items()},
        **{name: getattr(row, name) for name in AS_STORED},
    )


async def list_rules(
    uow: UnitOfWork, request: pb.ListRulesRequest, caller: Caller
) -> pb.ListRulesResponse:
    page = Page(request.page_size, request.page_token)
    if request.scope_path:
        caller.require(PERMISSION_INSPECT, path := scopes.parse(request.scope_path))
        paths = scopes.lineage(path)
    else:
        paths = [path for (path,) in await uow.rows(PATHS) if caller.may(PERMISSION_INSPECT, path)]
    rows = await uow.rows(
        PAGE, paths=paths, retired=request.include_retired, after=page.after, fetch=page.fetch
    )
    return pb.ListRulesResponse(
        rules=map(rule_message, rows[: page.size]),
        next_page_token=page.next_token(rows),
        automatic_consent=bool(await uow.row(IS_AUTOMATIC)),
    )


async def _may_rule(uow: UnitOfWork, caller: Caller, path: str | None, target: str) -> bool:
    """A rule reaches every scope below it, and one for account level reaches the root."""
    reach = path or scopes.ROOT
    return (
        await may_reach(uow, caller, PERMISSION_CURATE, reach)
        and not any(scopes.covers(reach, denied) for denied in caller.denies)
        and (target != "account" or caller.may(PERMISSION_CURATE))
    )


async def set_rule(uow: UnitOfWork, request: pb.SetRuleRequest, caller: Caller) -> Row:
    path = scopes.parse(request.scope_path) if request.scope_path else None
    scope_id = scopes.id_of(uow.account_id, path) if path else None
    words = {
        name: enum_word(enum, getattr(request, name), "indirect") for name, enum in WORDS.items()
    }
    if not await _may_rule(uow, caller, path, words["target"]):
        raise PermissionDenied("You do not curate all that this rule would reach.", "scope_path")
    await uow.lock(f"rules:{uow.account_id}")
    latest = await uow.row(LATEST, scope_id=scope_id, **words)
    in_force = latest.version if latest and not latest.retired_at else 0
    if request.HasField("replaces_version") and request.replaces_version != in_force:
        raise Conflict(f"The version in force is {in_force}.", "replaces_version")
    if latest:
        await uow.execute(RETIRE, id=latest.id)
    numbers = {
        "version": latest.version + 1 if latest else 1,
        "minimum_corroboration": request.minimum_corroboration or 1,
        "revalidate_days": request.revalidate_days or None,
        "expire_days": request.expire_days or None,
        "auto_supersede": request.auto_supersede,
    }
    place = {"id": new_id(), "scope_id": scope_id, "scope_path": path, "actor": caller.actor}
    (rule,) = await uow.insert(ADD, [{**place, **words, **numbers}])
    uow.audit(AuditEntry(caller.actor, "rule.set", rule.id, scope_id, {**words, **numbers}))
    return rule


async def retire_rule(uow: UnitOfWork, rule_id: str, caller: Caller) -> None:
    await uow.lock(f"rules:{uow.account_id}")
    rule = await uow.row(FIND, id=parse_id(rule_id, "rule"))
    if rule is None or not await _may_rule(uow, caller, rule.scope_path, rule.target):
        raise not_found("rule")
    if rule.retired_at:
        raise Conflict("This version of the rule is no longer in force.", "rule_id")
    await uow.execute(RETIRE, id=rule.id)
    uow.audit(AuditEntry(caller.actor, "rule.retired", rule.id, rule.scope_id))


async def set_consent_policy(uow: UnitOfWork, actor: str, *, automatic: bool) -> None:
    await uow.execute(DECLARE if automatic else TAKE_BACK)
    if automatic:
        await uow.execute(FOLLOW_UP)
        queue.enqueue_at_commit(uow, runs.singleton(uow.account_id, JobKind.FOLLOW_UP))
    detail = {"automatic": automatic}
    uow.audit(AuditEntry(actor, "consent_policy.set", uow.account_id, detail=detail))
