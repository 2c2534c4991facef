"""Recomputes an Account's audit chain, apart from the database function that wrote it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from sqlalchemy import text

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import InvalidArgument
from memhouse_store.audit import entry_hash
from memhouse_store.database import Store

PAGE_ENTRIES = 2000
HEAD = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}):([0-9]{1,18}):([0-9a-f]{64})")

Head = tuple[int, bytes]  # an entry's number and hash

END = text("""
    SELECT coalesce((SELECT seq FROM ledger.audit_heads), 0) AS head_seq,
           coalesce((SELECT hash FROM ledger.audit_heads), '') AS head_hash,
           coalesce((SELECT max(seq) FROM ledger.audit_entries), 0) AS last_seq
""")
PAGE = text("""
    SELECT account_id, seq, (extract(epoch FROM at) * 1000000)::bigint AS micros, actor, action,
           resource_id, coalesce(scope_id::text, '') AS scope_id, detail::text, hash
    FROM ledger.audit_entries WHERE seq > :after AND seq <= :until ORDER BY seq LIMIT :size
""")


def read_heads(spelt: Iterable[str]) -> dict[UUID, list[Head]]:
    heads = defaultdict(list)
    for at, head in enumerate(spelt):
        if not (parts := HEAD.fullmatch(head.strip())):
            field = f"heads[{at}]"
            raise InvalidArgument(f"{field} must be an earlier check's ACCOUNT:NUMBER:HASH.", field)
        heads[UUID(parts[1])].append((int(parts[2]), bytes.fromhex(parts[3])))
    return dict(heads)


async def verify_chain(store: Store, account_id: UUID, earlier: Sequence[Head]) -> pb.Chain:
    async with store.unit_of_work(account_id) as uow:
        end = await uow.one(END)
    held, head = 0, b""
    known: dict[int, set[bytes]] = defaultdict(set)
    for seq, digest in [*earlier, (end.head_seq, end.head_hash)]:
        known[seq].add(digest)

    def chain(broken_entry: int | None) -> pb.Chain:
        spelt = f"{account_id}:{held}:{head.hex()}"
        return pb.Chain(
            account_id=str(account_id), entry_count=held, head=spelt, broken_entry=broken_entry
        )

    while held < end.head_seq:
        async with store.unit_of_work(account_id) as uow:
            entries = await uow.rows(PAGE, after=held, until=end.head_seq, size=PAGE_ENTRIES)
        if not entries:
            return chain(held + 1)
        for entry in entries:
            expected = entry_hash(head, entry[:-1])
            agrees_with_heads = entry.seq not in known or known[entry.seq] == {expected}
            if entry.seq != held + 1 or entry.hash != expected or not agrees_with_heads:
                return chain(held + 1)
            held, head = entry.seq, expected
    # Every Account has entries from its creation, so an empty chain has lost them.
    return chain(held + 1 if max(end.last_seq, *known) > held or not held else None)
