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

ENDINGS = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True, slots=True)
class File:
    path: PurePosixPath
    open: Callable[[], IO[bytes]]
    saved_at: datetime


def composed(name: str) -> str:
    """macOS spells the accents of a file's name apart from their letters."""
    return unicodedata.normalize("NFC", name)


@contextmanager
def files_at(path: Path) -> Iterator[list[File]]:
    """In the order of their paths."""
    if path.is_dir():
        yield _listed(_on_disk(each, path) for each in path.rglob("*") if each.is_file())
    elif not stat.S_ISREG(path.stat().st_mode):
        raise Unreadable("it is not a file or a folder")
    elif _is_zip(path):
        try:
            archive = ZipFile(path, metadata_encoding="utf-8")  # which Slack uses, unannounced
        except (BadZipFile, UnicodeDecodeError, NotImplementedError):
            raise Unreadable("the ZIP is cut off or damaged, or has names not in UTF-8") from None
        with archive:
            yield _listed(_in_zip(member, archive) for member in archive.infolist())
    else:
        yield [_on_disk(path, path.parent)]


def _listed(files: Iterable[File]) -> list[File]:
    return sorted((file for file in files if _is_json(file.path)), key=lambda file: file.path)


def _on_disk(path: Path, root: Path) -> File:
    name = PurePosixPath(composed(path.relative_to(root).as_posix()))
    return File(name, lambda: path.open("rb"), _local(path.stat().st_mtime))


def _in_zip(member: ZipInfo, archive: ZipFile) -> File:
    name = PurePosixPath(composed(member.filename).replace("\\", "/"))
    saved_at = _local(time.mktime((*member.date_time, 0, 0, -1)))
    return File(name, lambda: archive.open(member), saved_at)


def _local(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds).astimezone()


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _is_json(path: PurePosixPath) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in ENDINGS and not is_hidden
