"""Packs the two decisions that most statements begin with into one row of `admissions`.

The view `governance.decisions` unpacks them again.
"""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

Row = Mapping[str, Any]

ADMISSION_COLUMNS = {
    "knowledge_id": "uuid",
    "run_id": "uuid",
    "rule_id": "uuid",
    "keep_id": "uuid",
    "keep_event_id": "uuid",
    "place_id": "uuid",
    "place_event_id": "uuid",
    "target": "text",
}

_outcome = itemgetter(
    "gate", "verdict", "reason", "note", "revision", "state_before", "state_after"
)
_KEPT = ("a", "keep", "rule", None, 1, "proposed", "proposed")
_PLACED = ("b", "place", "rule", None, 2, "proposed", "active")
_shared_fields = itemgetter("knowledge_id", "actor", "rule_id", "target")


def split_admissions(decisions: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """Return the admissions, and the decisions that are in none. Each decision has its event."""
    kept = {_shared_fields(each): each for each in decisions if _outcome(each) == _KEPT}
    admissions: list[Row] = []
    packed_ids = set()
    for place in decisions:
        keep = kept.get(_shared_fields(place)) if _outcome(place) == _PLACED else None
        actor_type, _, run_id = place["actor"].partition(":")
        if keep and actor_type == "run" and place["rule_id"]:
            ids = {"keep_id": keep["id"], "keep_event_id": keep["event_id"]}
            ids |= {"place_id": place["id"], "place_event_id": place["event_id"]}
            admissions.append({**place, **ids, "run_id": run_id})
            packed_ids |= {keep["id"], place["id"]}
    return admissions, [each for each in decisions if each["id"] not in packed_ids]
