"""Recomputes an Account's audit chain, independently of the SQL function that wrote it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import InvalidArgument
from memhouse_store.audit import entry_hash
from memhouse_store.database import Store
from memhouse_store.sql import Query

PAGE_SIZE = 2000
BATCH_SPAN = 32  # a row of `audit_batches` holds some of this many entries after its own number
HEAD_PATTERN = re.compile(
    r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}):([0-9]{1,18}):([0-9a-f]{64})"
)

Head = tuple[int, bytes]  # an entry's number and hash


class ChainEnd(NamedTuple):
    """The chain's stored head, and its highest entry number. They agree in an intact chain."""

    head_seq: int
    head_hash: bytes
    last_seq: int


class AuditEntryRow(NamedTuple):
    """The fields that an entry's hash covers, in the order of hashing, and then that hash."""

    account_id: UUID
    seq: int
    micros: int
    body: str  # the actor, action, resource, scope and detail, joined by newlines
    hash: bytes


SELECT_CHAIN_END = Query(
    ChainEnd,
    f"""
    SELECT coalesce((SELECT seq FROM ledger.audit_heads), 0) AS head_seq,
           coalesce((SELECT hash FROM ledger.audit_heads), '') AS head_hash,
           greatest(0, (SELECT max(seq) FROM ledger.audit_rows), (
               SELECT max(seq) FROM ledger.batched_audit_entries
               WHERE batch_seq >= (SELECT max(seq) FROM ledger.audit_batches) - {BATCH_SPAN})
           ) AS last_seq
    """,
)
# An acceptance that was moved into a batch counts as missing: the content check reads only rows.
SELECT_ENTRY_PAGE = Query(
    AuditEntryRow,
    rf"""
    SELECT account_id, seq, (extract(epoch FROM at) * 1000000)::bigint AS micros, body, hash FROM (
        SELECT account_id, seq, at, concat_ws(E'\n', actor, action, resource_id,
                                              coalesce(scope_id::text, ''), detail) AS body, hash
        FROM ledger.audit_rows
        UNION ALL
        SELECT account_id, seq, at, body, hash FROM ledger.batched_audit_entries
        WHERE batch_seq > :after ::bigint - {BATCH_SPAN} AND batch_seq < :until
          AND split_part(body, E'\n', 2) NOT LIKE '%.accepted'
    ) entry WHERE seq > :after AND seq <= :until ORDER BY seq
    """,
)


def parse_heads(texts: Iterable[str]) -> dict[UUID, list[Head]]:
    """Parse the `ACCOUNT:NUMBER:HASH` heads that earlier checks returned, by Account."""
    heads = defaultdict(list)
    for index, head in enumerate(texts):
        if not (parts := HEAD_PATTERN.fullmatch(head.strip())):
            field = f"heads[{index}]"
            raise InvalidArgument(f"{field} must be an earlier check's ACCOUNT:NUMBER:HASH.", field)
        heads[UUID(parts[1])].append((int(parts[2]), bytes.fromhex(parts[3])))
    return dict(heads)


async def verify_chain(store: Store, account_id: UUID, earlier: Sequence[Head]) -> pb.Chain:
    """Report how far the chain is intact, and its first broken entry if it has one.

    It must also pass through each `earlier` head, which exposes a chain that was rewritten whole.
    """
    async with store.unit_of_work(account_id) as uow:
        end = await uow.one(SELECT_CHAIN_END)
    verified, head = 0, b""
    known_hashes: dict[int, set[bytes]] = defaultdict(set)
    for seq, digest in [*earlier, (end.head_seq, end.head_hash)]:
        known_hashes[seq].add(digest)

    def chain(broken_entry: int | None) -> pb.Chain:
        head_text = f"{account_id}:{verified}:{head.hex()}"
        return pb.Chain(
            account_id=str(account_id),
            entry_count=verified,
            head=head_text,
            broken_entry=broken_entry,
        )

    while verified < end.head_seq:
        async with store.unit_of_work(account_id) as uow:
            until = min(verified + PAGE_SIZE, end.head_seq)
            entries = await uow.rows(SELECT_ENTRY_PAGE, after=verified, until=until)
        if not entries:
            return chain(verified + 1)
        for entry in entries:
            expected = entry_hash(head, entry[:-1])
            agrees_with_heads = entry.seq not in known_hashes or known_hashes[entry.seq] == {
                expected
            }
            if entry.seq != verified + 1 or entry.hash != expected or not agrees_with_heads:
                return chain(verified + 1)
            verified, head = entry.seq, expected
    # Every Account has entries from its creation, so an empty chain has lost them.
    return chain(
        verified + 1 if max(end.last_seq, *known_hashes) > verified or not verified else None
    )
