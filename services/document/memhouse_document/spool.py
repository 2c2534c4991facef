"""Spools an incoming file to a temporary file, because the blob's key needs its SHA-256."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from memhouse.errors import TooLarge, Unavailable

MAX_BYTES = 100 * 2**20
IN_MEMORY_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class Spool:
    """A file that has been received whole, with its size and SHA-256."""

    file: IO[bytes]
    size: int
    hash: bytes


@asynccontextmanager
async def spooled(pieces: AsyncIterator[bytes]) -> AsyncIterator[Spool]:
    digest, size = hashlib.sha256(), 0
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
        async for piece in pieces:
            if (size := size + len(piece)) > MAX_BYTES:
                raise TooLarge(f"A document may hold at most 100 MiB ({MAX_BYTES} bytes).", "file")
            digest.update(piece)
            try:
                if size <= IN_MEMORY_BYTES:
                    file.write(piece)
                else:
                    await asyncio.to_thread(file.write, piece)
            except OSError as error:
                raise Unavailable("The server has no room for the upload. Try again.") from error
        yield Spool(file, size, digest.digest())
