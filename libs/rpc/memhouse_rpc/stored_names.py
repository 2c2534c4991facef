"""Finds names that are stored in a form that is not normal, as release 0.1.0 allowed."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_ADMINISTER, PERMISSION_READ
from memhouse.errors import InvalidArgument
from memhouse.wire.names import collapse_whitespace
from memhouse_rpc.caller import Caller
from memhouse_rpc.name_fields import NameKind, UnnormalisedField
from memhouse_rpc.scope_access import may_reach
from memhouse_store import scopes
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

Spellings = list[str | None]  # for each value, its stored spelling if it has one


class _ScopedName(NamedTuple):
    name: str
    scope_id: UUID


PEER_KEYS = Query(str, "SELECT key FROM ingest.published_peers WHERE key = ANY (:names)")
PEER_NAMES = Query(str, "SELECT name FROM ingest.peer_names_among(:names) AS name")
# A path counts if a scope or a gate rule is at it or below it.
PATHS = Query(
    str,
    """
    WITH stored AS MATERIALIZED (
        SELECT name || '/' AS prefix FROM admin.published_names WHERE kind IN ('scope', 'rule'))
    SELECT path FROM unnest(:paths ::text[]) AS path
    WHERE EXISTS (SELECT FROM stored WHERE starts_with(prefix, path || '/'))
""",
)
IN_SCOPES = Query(
    _ScopedName,
    """
    SELECT DISTINCT name, scope_id FROM admin.published_names
    WHERE kind = :kind AND name = ANY (:names)
      AND (:of_any_peer OR peer_keys IS NULL OR :peer_key = ANY (peer_keys))
""",
)


async def stored_peers(uow: UnitOfWork, values: Sequence[UnnormalisedField]) -> Spellings:
    """Look up values that are either all Peers' keys or all display names."""
    is_key = values[0].kind is NameKind.PEER_KEY
    sent = [value.sent if is_key else collapse_whitespace(value.sent) for value in values]
    stored = set(await uow.rows(PEER_KEYS if is_key else PEER_NAMES, names=list(set(sent))))
    return [name if name in stored else None for name in sent]


def _parsed(path: str) -> str | None:
    try:
        return scopes.parse(path)
    except InvalidArgument:
        return None


async def stored_ancestors(
    uow: UnitOfWork, caller: Caller, values: Sequence[UnnormalisedField]
) -> Spellings:
    """For each path, the nearest of itself and its ancestors that is stored and is not normal."""
    lineages = {
        sent: [above for above in scopes.lineage(path) if not scopes.is_normal(above)]
        for sent in {value.sent for value in values}
        if (path := _parsed(sent)) and caller.may(PERMISSION_READ, path)
    }
    stored = set(await uow.rows(PATHS, paths=list(set().union(*lineages.values()))))
    return [
        next((path for path in lineages.get(value.sent, ()) if path in stored), None)
        for value in values
    ]


async def stored_in_scopes(
    uow: UnitOfWork, caller: Caller, values: Sequence[UnnormalisedField], *, for_deletion: bool
) -> Spellings:
    """Look up values that are either all session ids or all document keys.

    One that the caller may not see counts as not stored, so the response cannot reveal it.
    """
    may_delete_any = for_deletion and caller.may_somewhere(PERMISSION_ADMINISTER)
    rows = await uow.rows(
        IN_SCOPES,
        kind=values[0].kind.value,
        names=list({value.sent for value in values}),
        of_any_peer=may_delete_any or not caller.pinned,
        peer_key=caller.peer_key,
    )
    stored = {(row.name, row.scope_id) for row in rows}
    scope_paths = [getattr(value.message, "scope_path", "") for value in values]
    scope_ids = {
        sent: scopes.id_of(uow.account_id, path)
        for sent in set(scope_paths)
        # People may erase their own, even where they can no longer read.
        if (path := _parsed(sent))
        and (for_deletion or await may_reach(uow, caller, PERMISSION_READ, path))
    }
    in_any_scope = {row.name for row in rows}

    def spelling(name: str, path: str) -> str | None:
        if for_deletion and not path:
            return name if name in in_any_scope else None
        return name if (name, scope_ids.get(path)) in stored else None

    return [spelling(value.sent, path) for value, path in zip(values, scope_paths, strict=True)]
