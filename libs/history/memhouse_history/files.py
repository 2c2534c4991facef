"""The JSON files of a history, whether it is a ZIP, a folder or one file."""

import stat
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from memhouse_history.entries import Unreadable

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True, slots=True)
class HistoryFile:
    """A file on disk or in a ZIP. `path` is relative to the history's root."""

    path: PurePosixPath
    open: Callable[[], IO[bytes]]
    modified_at: datetime


def to_nfc(name: str) -> str:
    """Normalise a file name, because macOS stores accents as separate characters (NFD)."""
    return unicodedata.normalize("NFC", name)


@contextmanager
def open_files(path: Path) -> Iterator[list[HistoryFile]]:
    """Yield the JSON files at a path, sorted by path. A ZIP stays open until the block ends."""
    if path.is_dir():
        yield _sorted_json_files(_on_disk(each, path) for each in path.rglob("*") if each.is_file())
    elif not stat.S_ISREG(path.stat().st_mode):
        raise Unreadable("it is not a file or a folder")
    elif _is_zip(path):
        try:
            archive = ZipFile(path, metadata_encoding="utf-8")  # Slack omits the UTF-8 flag
        except (BadZipFile, UnicodeDecodeError, NotImplementedError):
            raise Unreadable("the ZIP is cut off or damaged, or has names not in UTF-8") from None
        with archive:
            yield _sorted_json_files(_in_zip(member, archive) for member in archive.infolist())
    else:
        yield [_on_disk(path, path.parent)]


def _sorted_json_files(files: Iterable[HistoryFile]) -> list[HistoryFile]:
    return sorted((file for file in files if _is_json(file.path)), key=lambda file: file.path)


def _on_disk(path: Path, root: Path) -> HistoryFile:
    name = PurePosixPath(to_nfc(path.relative_to(root).as_posix()))
    return HistoryFile(name, lambda: path.open("rb"), _local_time(path.stat().st_mtime))


def _in_zip(member: ZipInfo, archive: ZipFile) -> HistoryFile:
    name = PurePosixPath(to_nfc(member.filename).replace("\\", "/"))
    modified_at = _local_time(time.mktime((*member.date_time, 0, 0, -1)))
    return HistoryFile(name, lambda: archive.open(member), modified_at)


def _local_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds).astimezone()


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _is_json(path: PurePosixPath) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in JSON_SUFFIXES and not is_hidden
