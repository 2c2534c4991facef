"""An archive's manifest: whose it is, and the hash of each file of records."""

from typing import Literal
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, NonNegativeInt

from memhouse.portability.v1 import portability_pb2 as pb
from memhouse_portability.records import RECORDS

MANIFEST = "manifest.json"
BLOBS = "blobs/"  # each is named by its own hash
VERSION = 2


class Format(BaseModel):
    """What every version's manifest starts with."""

    format: Literal["memhouse-archive"]
    version: int


class Listed(BaseModel):
    sha256: str
    bytes: NonNegativeInt
    records: NonNegativeInt


class Manifest(Format):
    release: str
    exported_at: AwareDatetime
    account_id: UUID
    account_name: str
    audit_head: str
    blobs: NonNegativeInt
    files: dict[str, Listed]

    @property
    def record_bytes(self) -> int:
        return sum(listed.bytes for listed in self.files.values())

    def contents(self, name: str = "") -> pb.Contents:
        counts = {kind.name: self.files[kind.path].records for kind in RECORDS}
        return pb.Contents(
            account_id=str(self.account_id),
            name=name or self.account_name,
            exported_at=self.exported_at.isoformat(),
            audit_head=self.audit_head,
            counts=counts | {"blobs": self.blobs},
        )
