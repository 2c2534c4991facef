"""The presets: ready-made sets of gate rules for a whole Account."""

from dataclasses import asdict, replace

from memhouse_governance.gates.rule_management import INSERT_RULES
from memhouse_governance.gates.rules import REVIEW
from memhouse_governance.knowledge.decision import Rule
from memhouse_governance.knowledge.statement import SENSITIVITIES, TARGETS
from memhouse_store.audit import AuditEntry
from memhouse_store.ids import new_id
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

PLACE = Rule("auto_keep", "indirect", "auto_place")
PLACE_IF_DIRECT = Rule("auto_keep", "direct", "auto_place", revalidate_days=365)

# Each preset's rules, by target and sensitivity.
PRESETS: dict[str, dict[tuple[str, str], Rule]] = {
    "standard": {
        **{(t, s): REVIEW for t in TARGETS for s in SENSITIVITIES},
        **{("peer", s): PLACE_IF_DIRECT for s in ("public", "internal", "personal")},
        **{("scope", s): PLACE for s in ("public", "internal")},
        ("peer", "restricted"): replace(REVIEW, revalidate_days=365),
    },
    "strict": {},
}

RETIRE_ALL_RULES = Statement(
    "UPDATE governance.rules SET retired_at = now() WHERE retired_at IS NULL"
)


async def apply_preset(uow: UnitOfWork, preset: str, actor: str) -> None:
    """Replace every rule of the Account with the preset's."""
    await uow.execute(RETIRE_ALL_RULES)
    common = {"version": 1, "scope_id": None, "scope_path": None, "actor": actor}
    rows = [
        asdict(rule) | common | {"id": new_id(), "target": target, "sensitivity": sensitivity}
        for (target, sensitivity), rule in PRESETS[preset].items()
    ]
    await uow.insert(INSERT_RULES, rows)
    uow.audit(AuditEntry(actor, "rules.preset_applied", uow.account_id, detail={"preset": preset}))
