"""Takes the files out of a container, names them, and applies the limits."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple

from memhouse.wire.file_names import is_hidden
from memhouse.wire.names import clean
from memhouse_document.containers import limits
from memhouse_document.containers.entries import Entry, Skipped
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.formats import Format, format_of, is_container

# Each module has `entries(content: bytes) -> Iterator[Entry]`, and is imported on first use.
READERS = {Format.ZIP: "zip_entries", Format.EML: "eml_entries", Format.MSG: "msg_entries"}
SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")
MAX_PATH_CHARS = 256
BINARY_TEST_BYTES = 8192
BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")
# How a ZIP file fails if all its files are skipped. Any other reason is an unsupported format.
CAUSES = {"encrypted": "encrypted", "too_large": "oversized", "corrupt": "corrupt"}


class Unpacked(NamedTuple):
    """A file from a container, or why it is skipped."""

    path: str
    content: bytes
    skipped: str | None = None


@dataclass
class _Budget:
    """What an upload may still unpack, at every depth together."""

    files: int
    size: int
    exceeded: str | None = None

    def spend(self, size: int) -> None:
        if size > limits.MAX_FILE_BYTES:
            raise Skipped("too_large")
        if not self.files or size > self.size:
            self.exceeded = "too_large" if self.files else "too_many"
            raise Skipped(self.exceeded)
        self.files, self.size = self.files - 1, self.size - size


class _Paths:
    """Gives each file a relative path of its own. Nothing is ever written to disk under it."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def of(self, name: str) -> str | None:
        """None for a hidden file, which adding a folder leaves out too."""
        text = name.encode(errors="replace").decode()
        parts = map(clean, re.split(r"[/\\]", re.sub(r"^[A-Za-z]:[/\\]", "", text)))
        kept = [part for part in parts if part not in ("", ".", "..")] or ["file"]
        if any(is_hidden(part) or part.lower() in SYSTEM_FILES for part in kept):
            return None
        path = wanted = "/".join(kept)
        if len(path) > MAX_PATH_CHARS:
            path = wanted = f"{path[: MAX_PATH_CHARS // 2]}…{path[1 - MAX_PATH_CHARS // 2 :]}"
        ending = PurePosixPath(wanted).suffix
        while path in self._uses:
            self._uses[wanted] += 1
            path = f"{wanted.removesuffix(ending)} ({self._uses[wanted]}){ending}"
        self._uses[path] = 1
        return path


def _is_unsupported(content: bytes, kind: Format) -> bool:
    """Text may have any ending. A NUL marks a binary file, except in UTF-16."""
    is_binary = b"\0" in content[:BINARY_TEST_BYTES] and not content.startswith(BYTE_ORDER_MARKS)
    return kind is Format.OTHER and is_binary


def _take(entry: Entry, path: str, depth: int, budget: _Budget) -> bytes:
    if entry.skipped or depth > limits.MAX_DEPTH:
        raise Skipped(entry.skipped or "too_deep")
    budget.spend(entry.size)
    if not (content := entry.read()):
        raise Skipped("empty")
    if _is_unsupported(content, kind := format_of(content, path)):
        raise Skipped("unsupported")
    if is_container(content, path):
        _charge_for_contents(content, kind, depth + 1, budget)
    return content


def _charge_for_contents(content: bytes, kind: Format, depth: int, budget: _Budget) -> None:
    """An inner container is unpacked by its own run. So it is taken only if all of it fits."""
    if kind is Format.ZIP and depth > limits.MAX_DEPTH:
        raise Skipped("too_deep")
    budget.exceeded = None
    try:
        for _ in _files(content, kind, depth, budget):
            if budget.exceeded:
                raise Skipped(budget.exceeded)
    except ParseError:
        return  # its own status will say so


def _files(content: bytes, kind: Format, depth: int, budget: _Budget) -> Iterator[Unpacked]:
    paths, listed = _Paths(), 0
    try:
        entries = list(import_module(f"{__package__}.{READERS[kind]}").entries(content))
    except MemoryError:
        raise
    except Exception:  # the libraries raise errors of many kinds for a damaged file
        raise ParseError("corrupt") from None
    for position, entry in enumerate(entries):
        if listed == limits.MAX_LISTED:
            yield Unpacked(f"({len(entries) - position:,} more files)", b"", "too_many")
            return
        if path := paths.of(entry.name):
            listed += 1
            try:
                yield Unpacked(path, _take(entry, path, depth, budget))
            except Skipped as skipped:
                yield Unpacked(path, b"", skipped.reason)


def unpack(content: bytes, file_name: str, depth: int = 1) -> Iterator[Unpacked]:
    """Yield the files directly inside, if it is a container. `depth` is theirs.

    A ZIP file that yields nothing usable raises `ParseError`, so it replaces no good version.
    """
    if not is_container(content, file_name):
        return
    kind = format_of(content, file_name)
    allowed = max(limits.ALWAYS_ALLOWED_BYTES, limits.MAX_EXPANSION * len(content))
    budget = _Budget(limits.MAX_FILES, min(allowed, limits.MAX_TOTAL_BYTES))
    reasons = set()
    for file in _files(content, kind, depth, budget):
        reasons.add(file.skipped)
        yield file
    if kind is Format.ZIP and reasons and None not in reasons:
        raise ParseError(next((CAUSES[r] for r in CAUSES if r in reasons), "unsupported_format"))
