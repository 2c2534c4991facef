"""What a place for blobs must do, and the checked way to use one."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator, Generator
from dataclasses import dataclass
from typing import IO, Protocol
from uuid import UUID

from memhouse.errors import DataLoss, Unavailable
from memhouse_store.connection_guard import refuse_if_connection_held

PIECE_BYTES = 2**18
UNAVAILABLE = "The blob store is unavailable. Try again."


class BlobBackend(Protocol):
    """Its methods block. They raise OSError, and FileNotFoundError only for a missing name."""

    def put(self, name: str, content: IO[bytes], size: int) -> None:
        """Durable when it returns, and never visible in part."""

    def pieces(self, name: str) -> Generator[bytes, None, None]: ...

    def delete(self, name: str) -> None:
        """A missing name is no error."""


@dataclass(frozen=True, slots=True)
class Blob:
    """Bytes that are stored again after being collected get a new id, and so another name.

    That is why a slow collector can never delete what an upload has just written.
    """

    account_id: UUID
    hash: bytes  # SHA-256
    id: UUID

    @property
    def name(self) -> str:
        digest = self.hash.hex()
        return f"{self.account_id}/{digest[:2]}/{digest}/{self.id}"


@dataclass(frozen=True)
class BlobStore:
    shelf: BlobBackend

    async def put(self, blob: Blob, content: IO[bytes], size: int) -> None:
        refuse_if_connection_held("A blob call")
        content.seek(0)
        try:
            await asyncio.to_thread(self.shelf.put, blob.name, content, size)
        except OSError as error:
            raise Unavailable(UNAVAILABLE) from error

    async def read(self, blob: Blob) -> AsyncGenerator[bytes, None]:
        """The last piece is held back until the hash agrees, so no reader gets a whole bad copy."""
        refuse_if_connection_held("A blob call")
        pieces, digest, held = self.shelf.pieces(blob.name), hashlib.sha256(), b""
        try:
            while piece := await asyncio.to_thread(next, pieces, b""):
                if held:
                    yield held
                digest.update(held := piece)
        except FileNotFoundError:
            raise DataLoss("The stored bytes are missing.") from None
        except OSError as error:
            raise Unavailable(UNAVAILABLE) from error
        if digest.digest() != blob.hash:
            raise DataLoss("The stored bytes no longer match their hash.")
        yield held

    async def delete(self, blob: Blob) -> None:
        refuse_if_connection_held("A blob call")
        try:
            await asyncio.to_thread(self.shelf.delete, blob.name)
        except OSError as error:
            raise Unavailable(UNAVAILABLE) from error
