"""Gate rules: finding the one that holds, and the presets."""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields, replace
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.gates.policy import Rule
from memhouse_governance.knowledge.statement import SENSITIVITIES, TARGETS, Knowledge
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

REVIEW = Rule()
PLACE = Rule("auto_keep", "indirect", "auto_place")
PLACE_IF_DIRECT = Rule("auto_keep", "direct", "auto_place", revalidate_days=365)

PRESETS: dict[str, dict[tuple[str, str], Rule]] = {
    "standard": {
        **{(t, s): REVIEW for t in TARGETS for s in SENSITIVITIES},
        **{("peer", s): PLACE_IF_DIRECT for s in ("public", "internal", "personal")},
        **{("scope", s): PLACE for s in ("public", "internal")},
        ("peer", "restricted"): replace(REVIEW, revalidate_days=365),
    },
    "strict": {},
}

# It has a row even where there is no rule.
IN_FORCE = text(f"""
    SELECT EXISTS (SELECT FROM governance.automatic_consent) AS automatic,
           scope_id, target, sensitivity, {", ".join(field.name for field in fields(Rule))}
    FROM (SELECT) one LEFT JOIN governance.rules
        ON retired_at IS NULL AND (scope_id IS NULL OR scope_id = ANY (:scope_ids))
""")
PATH = text("SELECT path FROM ingest.published_scopes WHERE id = :id")
RETIRE_ALL = text("UPDATE governance.rules SET retired_at = now() WHERE retired_at IS NULL")
ADD = BulkInsert(
    "governance.rules",
    "ON CONFLICT DO NOTHING RETURNING *",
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


@dataclass(frozen=True, slots=True)
class Rules:
    """What is in force at one scope."""

    nearest: Mapping[tuple[str, str], Rule]
    automatic_consent: bool

    def of(self, knowledge: Knowledge) -> Rule:
        return self.nearest.get((knowledge.target, knowledge.sensitivity), REVIEW)


async def rules_at_each(uow: UnitOfWork, scope_paths: Collection[str]) -> dict[str, Rules]:
    """The nearest scope's rule holds, else the Account's, else review at both gates."""
    lineages = {
        path: [scopes.id_of(uow.account_id, level) for level in scopes.lineage(path)]
        for path in scope_paths
    }
    rows = await uow.rows(IN_FORCE, scope_ids=list(set().union(*lineages.values())))
    own: dict[UUID | None, dict[tuple[str, str], Rule]] = defaultdict(dict)
    for _, scope_id, target, sensitivity, *rule in rows:
        if target:
            own[scope_id][target, sensitivity] = Rule(*rule)
    return {
        path: Rules(ChainMap(*(own[level] for level in (*lineage, None))), rows[0].automatic)
        for path, lineage in lineages.items()
    }


async def rules_at(uow: UnitOfWork, scope_path: str) -> Rules:
    return (await rules_at_each(uow, [scope_path]))[scope_path]


async def rules_in(uow: UnitOfWork, scope_id: UUID) -> Rules:
    return await rules_at(uow, (await uow.one(PATH, id=scope_id)).path)


async def apply_preset(uow: UnitOfWork, preset: str, actor: str) -> None:
    await uow.execute(RETIRE_ALL)
    first = {"version": 1, "scope_id": None, "scope_path": None, "actor": actor}
    rows = [
        asdict(rule) | first | {"id": new_id(), "target": target, "sensitivity": sensitivity}
        for (target, sensitivity), rule in PRESETS[preset].items()
    ]
    await uow.insert(ADD, rows)
    uow.audit(AuditEntry(actor, "rules.preset_applied", uow.account_id, detail={"preset": preset}))
