"""Reports the stored paths, keys and names that the API would now change or refuse."""

from collections import Counter

from sqlalchemy import text

from memhouse.admin.v1 import operations_pb2 as pb
from memhouse.wire import names
from memhouse_rpc.wire_values import enum_number
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

MOST_LISTED = 1000
PATH_KINDS = ("scope", "rule", "connector", "key_grant", "person_grant")
ONLY_COUNTED = ("session", "document")  # their names may be private to a person

CANDIDATES = text("SELECT kind, name, holder FROM admin.unfolded_names")


async def check_names(uow: UnitOfWork) -> pb.CheckNamesResponse:
    # SQL also finds the joiners that some scripts need, and those are not odd.
    odd = [
        row
        for row in await uow.rows(CANDIDATES)
        if not (scopes.is_normal if row.kind in PATH_KINDS else names.is_normal)(row.name)
    ]
    counts = Counter(row.kind for row in odd)
    listed = sorted({(r.kind, r.name, r.holder or "") for r in odd if r.kind not in ONLY_COUNTED})
    return pb.CheckNamesResponse(
        odd_names=[
            pb.OddName(kind=enum_number(pb.NameKind, kind), name=name, holder=holder or None)
            for kind, name, holder in listed[:MOST_LISTED]
        ],
        odd_name_count=len(listed),
        session_count=counts["session"],
        document_count=counts["document"],
    )
