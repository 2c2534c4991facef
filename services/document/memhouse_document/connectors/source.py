"""The interface of a connector's source. To add a kind of source, see registry.py."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


class SourceConfig(Protocol):
    """The fields of a connector that say where its source is, and how to sign in to it."""

    @property
    def location(self) -> str: ...
    @property
    def access_key_ref(self) -> str | None: ...
    @property
    def secret_key_ref(self) -> str | None: ...
    @property
    def region(self) -> str | None: ...


@dataclass(frozen=True, slots=True)
class File:
    """A file in a source's listing."""

    path: str  # within the source, with slashes
    cursor: str  # opens the file, and resumes a listing after it
    fingerprint: str  # changes whenever the content may have changed
    size: int
    modified_at: datetime | None


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of the source that could not be listed. The sync goes on, but deletes no document."""


class Source(Protocol):
    """A place to list and read files. Its methods block, and raise OSError."""

    def files(self, after: str | None) -> Iterator[File | Gap]:
        """List each file once, in a fixed order. Raise rather than end early."""

    def pieces(self, file: File) -> Generator[bytes, None, None]:
        """Read a file's bytes. A failure skips this file until the next sync."""
