"""Reports the stored paths, keys and names that the API would now change or refuse."""

from collections import Counter
from typing import NamedTuple

from memhouse.admin.v1 import operations_pb2 as pb
from memhouse.wire import names
from memhouse_rpc.wire_values import enum_number
from memhouse_store import scopes
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_LISTED_NAMES = 1000
PATH_KINDS = ("scope", "rule", "connector", "key_grant", "person_grant")
UNLISTED_KINDS = ("session", "document")  # only counted: their names may be private


class StoredName(NamedTuple):
    """A stored path, key or name that may not be in normal form."""

    kind: str
    name: str
    holder: str | None  # what it belongs to, such as the key that has the grant


SELECT_UNFOLDED_NAMES = Query(StoredName, "SELECT kind, name, holder FROM admin.unfolded_names")


async def check_names(uow: UnitOfWork) -> pb.CheckNamesResponse:
    # The view also returns names with the joiners that some scripts need, which are normal.
    non_normal = [
        row
        for row in await uow.rows(SELECT_UNFOLDED_NAMES)
        if not (scopes.is_normal if row.kind in PATH_KINDS else names.is_normal)(row.name)
    ]
    counts = Counter(row.kind for row in non_normal)
    listed = sorted(
        {(r.kind, r.name, r.holder or "") for r in non_normal if r.kind not in UNLISTED_KINDS}
    )
    return pb.CheckNamesResponse(
        odd_names=[
            pb.OddName(kind=enum_number(pb.NameKind, kind), name=name, holder=holder or None)
            for kind, name, holder in listed[:MAX_LISTED_NAMES]
        ],
        odd_name_count=len(listed),
        session_count=counts["session"],
        document_count=counts["document"],
    )
