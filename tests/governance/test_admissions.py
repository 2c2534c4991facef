"""A statement's first two decisions share a row only if that row gives both back unchanged."""

from uuid import UUID

import pytest

from memhouse_governance.journal.admissions import split_admissions

COMMON = {"knowledge_id": 1, "actor": f"run:{UUID(int=7)}", "rule_id": 2, "target": "peer"}
COMMON |= {"reason": "rule", "note": None, "state_before": "proposed"}
KEEP = COMMON | {"id": 3, "event_id": 4, "gate": "a", "verdict": "keep", "revision": 1}
KEEP |= {"state_after": "proposed"}
PLACE = COMMON | {"id": 5, "event_id": 6, "gate": "b", "verdict": "place", "revision": 2}
PLACE |= {"state_after": "active"}


def test_the_usual_pair_is_packed_and_a_later_decision_is_not():
    later = PLACE | {"id": 8, "revision": 3}

    [admission], others = split_admissions([KEEP, PLACE, later])

    ids = [admission[name] for name in ("keep_id", "keep_event_id", "place_id", "place_event_id")]
    assert (ids, admission["run_id"], others) == ([3, 4, 5, 6], str(UUID(int=7)), [later])


@pytest.mark.parametrize("field", sorted(KEEP.keys() - {"id", "event_id"}))
def test_a_pair_that_differs_in_anything_keeps_its_rows(field):
    for pair in ([KEEP | {field: "other"}, PLACE], [KEEP, PLACE | {field: "other"}]):
        assert split_admissions(pair) == ([], pair)


@pytest.mark.parametrize("change", [{"actor": f"person:{UUID(int=7)}"}, {"rule_id": None}])
def test_so_does_one_without_a_run_or_a_rule(change):
    pair = [KEEP | change, PLACE | change]

    assert split_admissions(pair) == ([], pair)
