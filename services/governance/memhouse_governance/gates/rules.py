"""Loads the gate rules that are in force at a scope."""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.knowledge.decision import Evidence, GateAMode, GateBMode, Rule
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_store import scopes
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

REVIEW = Rule()

_RuleFields = tuple[GateAMode, Evidence, GateBMode, int, int | None, int | None, bool, UUID]


RuleRow = tuple[UUID | None, str, str, _RuleFields]  # after scope, target and sensitivity


class RulesInForce(NamedTuple):
    """An Account's consent policy, and at least those of its rules that reach some scopes."""

    automatic_consent: bool
    rules: list[RuleRow]


# One row, so that the consent policy comes in the same round trip even where there is no rule.
SELECT_RULES_IN_FORCE = Query(
    RulesInForce,
    """
    SELECT EXISTS (SELECT FROM governance.automatic_consent) AS automatic_consent, ARRAY(
        SELECT (scope_id, target, sensitivity,
                (gate_a, minimum_evidence, gate_b, minimum_corroboration, revalidate_days,
                 expire_days, auto_supersede, id))
        FROM governance.rules
        WHERE retired_at IS NULL AND (scope_id IS NULL OR scope_id = ANY (:scope_ids))) AS rules
    """,
)
SELECT_SCOPE_PATH = Query(str, "SELECT path FROM ingest.published_scopes WHERE id = :id")


@dataclass(frozen=True, slots=True)
class ScopeRules:
    """The rules in force at one scope, and the Account's consent policy."""

    by_target_and_sensitivity: Mapping[tuple[str, str], Rule]
    automatic_consent: bool

    def rule_for(self, knowledge: Knowledge) -> Rule:
        return self.by_target_and_sensitivity.get((knowledge.target, knowledge.sensitivity), REVIEW)


def _lineage_ids(account_id: UUID, path: str) -> list[UUID]:
    return [scopes.id_of(account_id, level) for level in scopes.lineage(path)]


def rules_by_path(
    account_id: UUID, in_force: RulesInForce, paths: Iterable[str]
) -> dict[str, ScopeRules]:
    """The nearest scope's rule applies, else the Account's, else review at both gates."""
    written_at: dict[UUID | None, dict[tuple[str, str], Rule]] = defaultdict(dict)
    for scope_id, target, sensitivity, rule_fields in in_force.rules:
        written_at[scope_id][target, sensitivity] = Rule(*rule_fields)
    has_scope_rules = any(written_at)

    def at(path: str) -> ScopeRules:
        levels = (*(_lineage_ids(account_id, path) if has_scope_rules else ()), None)
        rules = ChainMap(*(written_at[level] for level in levels))
        return ScopeRules(rules, in_force.automatic_consent)

    return {path: at(path) for path in paths}


async def load_rules_by_path(uow: UnitOfWork, paths: Collection[str]) -> dict[str, ScopeRules]:
    scope_ids = {each for path in paths for each in _lineage_ids(uow.account_id, path)}
    in_force = await uow.one(SELECT_RULES_IN_FORCE, scope_ids=list(scope_ids))
    return rules_by_path(uow.account_id, in_force, paths)


async def load_rules(uow: UnitOfWork, scope_path: str) -> ScopeRules:
    return (await load_rules_by_path(uow, [scope_path]))[scope_path]


async def load_rules_by_scope_id(uow: UnitOfWork, scope_id: UUID) -> ScopeRules:
    return await load_rules(uow, await uow.one(SELECT_SCOPE_PATH, id=scope_id))
