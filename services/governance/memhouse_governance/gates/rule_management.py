"""Lists, writes and retires gate rules. Every version is kept, because decisions refer to it."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE, PERMISSION_INSPECT
from memhouse.errors import Conflict, PermissionDenied
from memhouse.governance.v1 import explanation_pb2, knowledge_pb2
from memhouse.governance.v1 import review_pb2 as pb
from memhouse_governance.gates.consent_policy import is_consent_automatic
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
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

# The fields that are enums in the API, and words in the table.
ENUM_FIELDS: dict[str, ProtoEnum] = {
    "target": knowledge_pb2.Target,
    "sensitivity": knowledge_pb2.Sensitivity,
    "gate_a": explanation_pb2.GateA,
    "minimum_evidence": knowledge_pb2.Evidence,
    "gate_b": explanation_pb2.GateB,
}


class RuleRow(NamedTuple):
    """One version of a rule. The Account's own rules have no scope."""

    id: UUID
    version: int
    scope_id: UUID | None
    scope_path: str | None
    target: str
    sensitivity: str
    gate_a: str
    minimum_evidence: str
    gate_b: str
    minimum_corroboration: int
    revalidate_days: int | None
    expire_days: int | None
    auto_supersede: bool
    actor: str
    created_at: datetime
    retired_at: datetime | None


SELECT_PATHS_WITH_RULES = Query(
    str, "SELECT DISTINCT scope_path FROM governance.rules WHERE scope_path IS NOT NULL"
)
SELECT_RULES_PAGE = Query(
    RuleRow,
    """
    SELECT * FROM governance.rules
    WHERE (scope_path IS NULL OR scope_path = ANY (:paths)) AND (:retired OR retired_at IS NULL)
      AND id > :after ORDER BY id LIMIT :fetch
    """,
)
SELECT_LATEST_VERSION = Query(
    RuleRow,
    """
    SELECT * FROM governance.rules
    WHERE scope_id IS NOT DISTINCT FROM :scope_id
      AND target = :target AND sensitivity = :sensitivity
    ORDER BY version DESC, id DESC LIMIT 1
    """,
)
SELECT_RULES = Query(RuleRow, "SELECT * FROM governance.rules WHERE id = ANY (:ids)")
RETIRE_RULE = Statement(
    "UPDATE governance.rules SET retired_at = coalesce(retired_at, now()) WHERE id = :id"
)
INSERT_RULES = BulkInsert(
    "governance.rules",
    "ON CONFLICT DO NOTHING",
    id="uuid",
    version="integer",
    scope_id="uuid",
    scope_path="text",
    target="text",
    sensitivity="text",
    gate_a="text",
    minimum_evidence="text",
    gate_b="text",
    minimum_corroboration="integer",
    revalidate_days="integer",
    expire_days="integer",
    auto_supersede="boolean",
    actor="text",
)
INSERT_RULES_RETURNING = INSERT_RULES.returning(RuleRow, "*")


def rule_message(row: RuleRow) -> explanation_pb2.Rule:
    return explanation_pb2.Rule(
        id=str(row.id),
        version=row.version,
        scope_path=row.scope_path,
        minimum_corroboration=row.minimum_corroboration,
        revalidate_days=row.revalidate_days,
        expire_days=row.expire_days,
        auto_supersede=row.auto_supersede,
        actor=row.actor,
        created_at=row.created_at.isoformat(),
        retired_at=format_time(row.retired_at),
        **{name: enum_number(enum, getattr(row, name)) for name, enum in ENUM_FIELDS.items()},
    )


async def list_rules(
    uow: UnitOfWork, request: pb.ListRulesRequest, caller: Caller
) -> pb.ListRulesResponse:
    page = Page(request.page_size, request.page_token)
    if request.scope_path:
        caller.require(PERMISSION_INSPECT, path := scopes.parse(request.scope_path))
        paths = scopes.lineage(path)
    else:
        all_paths = await uow.rows(SELECT_PATHS_WITH_RULES)
        paths = [path for path in all_paths if caller.may(PERMISSION_INSPECT, path)]
    rows = await uow.rows(
        SELECT_RULES_PAGE,
        paths=paths,
        retired=request.include_retired,
        after=page.after,
        fetch=page.fetch,
    )
    return pb.ListRulesResponse(
        rules=map(rule_message, rows[: page.size]),
        next_page_token=page.next_token(rows),
        automatic_consent=await is_consent_automatic(uow),
    )


async def _may_manage_rule(uow: UnitOfWork, caller: Caller, path: str | None, target: str) -> bool:
    """The caller must curate all that the rule affects.

    That is every scope below its own and, for a rule at account level, the root.
    """
    top = path or scopes.ROOT
    return (
        await may_reach(uow, caller, PERMISSION_CURATE, top)
        and not any(scopes.covers(top, denied) for denied in caller.denies)
        and (target != "account" or caller.may(PERMISSION_CURATE))
    )


async def set_rule(uow: UnitOfWork, request: pb.SetRuleRequest, caller: Caller) -> RuleRow:
    """Write a rule's next version, and retire the one before."""
    path = scopes.parse(request.scope_path) if request.scope_path else None
    scope_id = scopes.id_of(uow.account_id, path) if path else None
    words = {
        name: enum_word(enum, getattr(request, name), "indirect")
        for name, enum in ENUM_FIELDS.items()
    }
    if not await _may_manage_rule(uow, caller, path, words["target"]):
        raise PermissionDenied("You do not curate all that this rule would reach.", "scope_path")
    await uow.lock(f"rules:{uow.account_id}")
    latest = await uow.row(SELECT_LATEST_VERSION, scope_id=scope_id, **words)
    in_force = latest.version if latest and not latest.retired_at else 0
    if request.HasField("replaces_version") and request.replaces_version != in_force:
        raise Conflict(f"The version in force is {in_force}.", "replaces_version")
    if latest:
        await uow.execute(RETIRE_RULE, id=latest.id)
    numbers = {
        "version": latest.version + 1 if latest else 1,
        "minimum_corroboration": request.minimum_corroboration or 1,
        "revalidate_days": request.revalidate_days or None,
        "expire_days": request.expire_days or None,
        "auto_supersede": request.auto_supersede,
    }
    origin = {"id": new_id(), "scope_id": scope_id, "scope_path": path, "actor": caller.actor}
    (rule,) = await uow.insert_returning(INSERT_RULES_RETURNING, [{**origin, **words, **numbers}])
    uow.audit(AuditEntry(caller.actor, "rule.set", rule.id, scope_id, {**words, **numbers}))
    return rule


async def retire_rule(uow: UnitOfWork, rule_id: str, caller: Caller) -> None:
    await uow.lock(f"rules:{uow.account_id}")
    rule = await uow.row(SELECT_RULES, ids=[parse_id(rule_id, "rule")])
    if rule is None or not await _may_manage_rule(uow, caller, rule.scope_path, rule.target):
        raise not_found("rule")
    if rule.retired_at:
        raise Conflict("This version of the rule is no longer in force.", "rule_id")
    await uow.execute(RETIRE_RULE, id=rule.id)
    uow.audit(AuditEntry(caller.actor, "rule.retired", rule.id, rule.scope_id))
