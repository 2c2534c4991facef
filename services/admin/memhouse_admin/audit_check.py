"""Recomputes an Account's audit chain, apart from the database function that wrote it."""

import hashlib
from typing import Any
from uuid import UUID

from sqlalchemy import Row, text

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse_store.database import Store

PAGE_ENTRIES = 2000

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


def entry_hash(previous: bytes, entry: Row[Any]) -> bytes:
    return hashlib.sha256(previous + "\n".join(map(str, entry[:-1])).encode()).digest()


async def verify_chain(store: Store, account_id: UUID) -> pb.Chain:
    async with store.unit_of_work(account_id) as uow:
        end = await uow.one(END)
    held, head = 0, b""

    def chain(broken_at: int | None) -> pb.Chain:
        return pb.Chain(
            account_id=str(account_id), entries=held, head=head.hex(), broken_at=broken_at
        )

    while held < end.head_seq:
        async with store.unit_of_work(account_id) as uow:
            entries = await uow.rows(PAGE, after=held, until=end.head_seq, size=PAGE_ENTRIES)
        if not entries:
            return chain(held + 1)
        for entry in entries:
            expected = entry_hash(head, entry)
            agrees_with_head = entry.seq < end.head_seq or expected == end.head_hash
            if entry.seq != held + 1 or entry.hash != expected or not agrees_with_head:
                return chain(held + 1)
            held, head = entry.seq, expected
    # Every Account has entries from its creation, so an empty chain has lost them.
    return chain(held + 1 if end.last_seq > held or not held else None)
