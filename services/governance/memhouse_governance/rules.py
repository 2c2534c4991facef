"""Gate rules: finding the one that holds, and the presets."""

from collections.abc import Callable
from dataclasses import asdict
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.gates import Rule
from memhouse_governance.knowledge import SENSITIVITIES, Knowledge
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.bulk import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

REVIEW = Rule()
PLACE = Rule("auto_keep", "indirect", "auto_place")
PLACE_IF_DIRECT = Rule("auto_keep", "direct", "auto_place")

PRESETS: dict[str, dict[tuple[str, str], Rule]] = {
    "standard": {
        **{(t, s): REVIEW for t in ("peer", "scope", "account") for s in SENSITIVITIES},
        **{("peer", s): PLACE_IF_DIRECT for s in ("public", "internal", "personal")},
        **{("scope", s): PLACE for s in ("public", "internal")},
    },
    "strict": {},
}

IN_FORCE = text("""
    SELECT target, sensitivity, gate_a, minimum_evidence, gate_b, minimum_corroboration, id
    FROM governance.rules WHERE scope_id IS NULL OR scope_id = ANY (:lineage)
    ORDER BY array_position(:lineage, scope_id) DESC NULLS FIRST
""")
CLEAR = text("DELETE FROM governance.rules")
ADD = BulkInsert(
    "governance.rules",
    "ON CONFLICT DO NOTHING",
    id="uuid",
    target="text",
    sensitivity="text",
    gate_a="text",
    minimum_evidence="text",
    gate_b="text",
    minimum_corroboration="integer",
)


async def rules_at(uow: UnitOfWork, scope_path: str) -> Callable[[Knowledge], Rule]:
    """The nearest scope's rule holds, else the Account's, else review at both gates."""
    lineage: list[UUID] = [
        scopes.id_of(uow.account_id, path) for path in scopes.lineage(scope_path)
    ]
    rows = await uow.rows(IN_FORCE, lineage=lineage)
    nearest = {(row.target, row.sensitivity): Rule(*row[2:]) for row in rows}
    return lambda knowledge: nearest.get((knowledge.target, knowledge.sensitivity), REVIEW)


async def apply_preset(uow: UnitOfWork, preset: str, actor: str) -> None:
    await uow.execute(CLEAR)
    rows = [
        asdict(rule) | {"id": new_id(), "target": target, "sensitivity": sensitivity}
        for (target, sensitivity), rule in PRESETS[preset].items()
    ]
    await uow.insert(ADD, rows)
    uow.audit(AuditEntry(actor, "rules.preset_applied", uow.account_id, detail={"preset": preset}))
