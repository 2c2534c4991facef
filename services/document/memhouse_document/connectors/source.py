"""What a connector's source must do."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True, slots=True)
class File:
    path: str  # within the source, with slashes
    cursor: str  # opens the file, and resumes a listing after it
    fingerprint: str  # differs whenever the content may
    size: int
    modified_at: datetime | None


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of the source that could not be listed. The rest goes on, and nothing is deleted."""


class Source(Protocol):
    """Its methods block, and raise OSError."""

    def files(self, after: str | None) -> Iterator[File | Gap]:
        """List each file once, in a fixed order. Raise rather than end early."""

    def pieces(self, file: File) -> Generator[bytes, None, None]:
        """A failure skips this file until the next sync."""
