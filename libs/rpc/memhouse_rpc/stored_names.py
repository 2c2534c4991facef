"""Looks up whether an odd value is stored exactly as it was sent, as release 0.1.0 allowed."""

from collections.abc import Sequence

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_ADMINISTER, PERMISSION_READ
from memhouse.errors import InvalidArgument
from memhouse.wire.names import collapse_whitespace
from memhouse_rpc.caller import Caller
from memhouse_rpc.name_fields import Kind, OddValue
from memhouse_rpc.scope_access import may_reach
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

Spellings = list[str | None]  # for each value, the one that is stored

PEER_KEYS = text("SELECT key FROM ingest.published_peers WHERE key = ANY (:names)")
PEER_NAMES = text("SELECT name FROM ingest.peer_names_among(:names) AS name")
# A path counts if a scope or a gate rule is at it or below it.
PATHS = text("""
    WITH stored AS MATERIALIZED (
        SELECT name || '/' AS prefix FROM admin.published_names WHERE kind IN ('scope', 'rule'))
    SELECT path FROM unnest(:paths ::text[]) AS path
    WHERE EXISTS (SELECT FROM stored WHERE starts_with(prefix, path || '/'))
""")
IN_SCOPES = text("""
    SELECT DISTINCT name, scope_id FROM admin.published_names
    WHERE kind = :kind AND name = ANY (:names)
      AND (:anybodys OR peer_keys IS NULL OR :peer_key = ANY (peer_keys))
""")


async def stored_peers(uow: UnitOfWork, values: Sequence[OddValue]) -> Spellings:
    """The values are all keys, or all display names."""
    is_key = values[0].kind is Kind.PEER_KEY
    sent = [value.sent if is_key else collapse_whitespace(value.sent) for value in values]
    rows = await uow.rows(PEER_KEYS if is_key else PEER_NAMES, names=list(set(sent)))
    stored = {name for (name,) in rows}
    return [name if name in stored else None for name in sent]


def _parsed(path: str) -> str | None:
    try:
        return scopes.parse(path)
    except InvalidArgument:
        return None


async def stored_ancestors(
    uow: UnitOfWork, caller: Caller, values: Sequence[OddValue]
) -> Spellings:
    """For each path, the nearest of itself and its ancestors that is stored with an odd level."""
    lineages = {
        sent: [above for above in scopes.lineage(path) if not scopes.is_normal(above)]
        for sent in {value.sent for value in values}
        if (path := _parsed(sent)) and caller.may(PERMISSION_READ, path)
    }
    rows = await uow.rows(PATHS, paths=list(set().union(*lineages.values())))
    stored = {path for (path,) in rows}
    return [
        next((path for path in lineages.get(value.sent, ()) if path in stored), None)
        for value in values
    ]


async def stored_in_scopes(
    uow: UnitOfWork, caller: Caller, values: Sequence[OddValue], *, to_remove: bool
) -> Spellings:
    """The values are all sessions' ids, or all documents' keys.

    One that the caller may not know of counts as not stored, so no answer tells that it exists.
    """
    may_remove_any = to_remove and caller.may_somewhere(PERMISSION_ADMINISTER)
    rows = await uow.rows(
        IN_SCOPES,
        kind=values[0].kind.value,
        names=list({value.sent for value in values}),
        anybodys=may_remove_any or not caller.pinned,
        peer_key=caller.peer_key,
    )
    stored = {(row.name, row.scope_id) for row in rows}
    asked_at = [getattr(value.message, "scope_path", "") for value in values]
    scope_ids = {
        sent: scopes.id_of(uow.account_id, path)
        for sent in set(asked_at)
        # People may erase their own, even where they can no longer read.
        if (path := _parsed(sent))
        and (to_remove or await may_reach(uow, caller, PERMISSION_READ, path))
    }
    in_any_scope = {row.name for row in rows}

    def spelling(name: str, path: str) -> str | None:
        if to_remove and not path:
            return name if name in in_any_scope else None
        return name if (name, scope_ids.get(path)) in stored else None

    return [spelling(value.sent, path) for value, path in zip(values, asked_at, strict=True)]
