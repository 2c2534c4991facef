"""An entry of the audit chain. It holds ids, states, counts and hashes, never content."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple
from uuid import UUID

from pydantic_core import to_json

Detail = Mapping[str, UUID | bytes | str | int | None]

_WORD = re.compile(r"[a-z0-9_-]{1,64}")


class AuditEntry(NamedTuple):
    actor: str
    action: str
    resource_id: UUID
    scope_id: UUID | None = None
    detail: Detail = MappingProxyType({})

    def detail_json(self) -> str:
        return to_json({name: _plain(value) for name, value in self.detail.items()}).decode()


def entry_hash(previous: bytes, fields: Iterable[object]) -> bytes:
    """The fields are Account, number, microseconds, actor, action, resource, scope and detail."""
    return hashlib.sha256(previous + "\n".join(map(str, fields)).encode()).digest()


def _plain(value: UUID | bytes | str | int | None) -> str | int | None:
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, str) and not _WORD.fullmatch(value):
        raise ValueError("An audit entry may hold only the product's own words.")
    return value
