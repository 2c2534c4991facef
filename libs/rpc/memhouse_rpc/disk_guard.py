"""Watches free disk space, and refuses new data while there is still room to read and to erase."""

import asyncio
import logging
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memhouse.errors import StorageFull
from memhouse_telemetry import metrics

log = logging.getLogger(__name__)

MIB = 2**20
POLL_SECONDS = 0.5

Disk = Literal["database", "blobs"]
DATABASE: tuple[Disk, ...] = ("database",)
BOTH: tuple[Disk, ...] = ("database", "blobs")

# The RPCs that add data in bulk, and the disks that they fill. Any other write is small, or takes
# something away, and is what the reserve is for.
DISKS_BY_RPC: Mapping[str, tuple[Disk, ...]] = {
    **dict.fromkeys(("Ingest", "IngestBatch", "Remember", "BackfillNotes"), DATABASE),
    **dict.fromkeys(("RestoreVersion", "RereadDocuments", "Rebuild"), DATABASE),
    **dict.fromkeys(("UploadDocument", "ImportAccount"), BOTH),
    # Steps of long jobs, which may have begun while there was room.
    **dict.fromkeys(("AcceptVersion", "AcceptVersions", "AcceptMembers", "WriteBlob"), BOTH),
    "IndexVersion": DATABASE,
}


def default_reserve(total_bytes: int) -> int:
    """A tenth of the disk, but between 64 and 512 MiB."""
    return min(max(total_bytes // 10, 64 * MIB), 512 * MIB)


@dataclass(frozen=True, slots=True)
class DiskSpace:
    """A disk's free bytes, and how many of them are kept from new data."""

    free: int
    reserve: int

    @classmethod
    def of(cls, folder: Path, reserve_mib: int | None = None) -> "DiskSpace":
        """Measure the disk that the folder is on, or will be on once it is made."""
        nearest = next(p for p in (folder, *folder.absolute().parents) if os.access(p, os.F_OK))
        usage = shutil.disk_usage(nearest)
        chosen = default_reserve(usage.total) if reserve_mib is None else reserve_mib * MIB
        return cls(usage.free, chosen)

    @property
    def is_full(self) -> bool:
        return self.free < self.reserve

    def __str__(self) -> str:
        return f"{self.free // MIB:,} MiB free, and writes stop at {self.reserve // MIB:,} MiB"


class DiskGuard:
    """The latest measurement of each disk that this process can see."""

    def __init__(
        self, folders: Mapping[Disk, Path] | None = None, reserve_mib: int | None = None
    ) -> None:
        self._folders = folders or {}
        self._reserve_mib = reserve_mib
        self._space: dict[Disk, DiskSpace] = {}

    def require_room(self, disks: tuple[Disk, ...], size: int = 0) -> None:
        """Raise `StorageFull` if `size` more bytes would reach into a disk's reserve."""
        for disk in disks:
            if (space := self._space.get(disk)) and space.free - size < space.reserve:
                raise StorageFull(
                    f"The server's disk for the {disk} is too full to store this. Reads and "
                    "erasure still work, and writes resume when it has room."
                )

    def measure(self) -> None:
        for disk, folder in self._folders.items():
            was_full = disk in self._space and self._space[disk].is_full
            space = self._space[disk] = DiskSpace.of(folder, self._reserve_mib)
            metrics.DISK_FREE.labels(disk).set(space.free)
            metrics.DISK_RESERVE.labels(disk).set(space.reserve)
            if space.is_full != was_full:
                state = "is nearly full" if space.is_full else "has room again"
                log.warning("The disk for the %s %s: %s", disk, state, space)

    async def measure_forever(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(self.measure)  # a network file system can block
