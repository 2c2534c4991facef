"""The JSON files of a history, whether it is a ZIP, a folder or one file."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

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
    saved_at = datetime.fromtimestamp(path.stat().st_mtime).astimezone()

    def listed(openers: dict[str, Callable[[], IO[bytes]]]) -> list[File]:
        paths = {PurePosixPath(composed(n).replace("\\", "/")): o for n, o in openers.items()}
        return [File(each, paths[each], saved_at) for each in sorted(paths) if _is_json(each)]

    if path.is_dir():
        found = (each for each in path.rglob("*") if each.is_file())
        yield listed({str(each.relative_to(path)): partial(_open, each) for each in found})
    elif not path.is_file():
        raise Unreadable("it is not a file or a folder")
    elif _is_zip(path):
        try:
            archive = ZipFile(path, metadata_encoding="utf-8")  # which Slack uses, unannounced
        except (BadZipFile, UnicodeDecodeError, NotImplementedError):
            raise Unreadable("the ZIP is cut off or damaged, or has names not in UTF-8") from None
        with archive:
            yield listed({name: partial(archive.open, name) for name in archive.namelist()})
    else:
        yield [File(PurePosixPath(path.name), partial(_open, path), saved_at)]


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _is_json(path: PurePosixPath) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in ENDINGS and not is_hidden
