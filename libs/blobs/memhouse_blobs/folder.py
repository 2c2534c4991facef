"""The blob backend for a local folder."""

import os
import secrets
import shutil
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from memhouse_blobs.store import PIECE_BYTES


def _fsync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class FolderBackend:
    """Stores each blob as a file under `root`, written to a temporary name and then renamed."""

    root: Path

    def put(self, name: str, content: IO[bytes], size: int) -> None:
        path = self.root / name
        self.root.mkdir(0o700, parents=True, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.{secrets.token_hex(8)}")
        try:
            with partial.open("xb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        for parent in Path(name).parents:
            _fsync_folder(self.root / parent)

    def pieces(self, name: str) -> Generator[bytes, None, None]:
        with (self.root / name).open("rb") as file:
            while piece := file.read(PIECE_BYTES):
                yield piece

    def delete(self, name: str) -> None:
        path = self.root / name
        # A `put` that was killed leaves its temporary file behind.
        for copy in [path, *path.parent.glob(f"{path.name}.*")]:
            copy.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()
