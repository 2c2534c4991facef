"""Reads an archive in place, trusting nothing in it. No member is ever unpacked to its path."""

import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from memhouse.errors import InvalidArgument, TooLarge
from memhouse_portability.manifest import BLOBS, MANIFEST, VERSION, Format, Manifest
from memhouse_portability.records import RECORDS, Records
from memhouse_portability.spool_file import PIECE_BYTES

MOST_MANIFEST_BYTES = 2**20
MOST_RECORD_BYTES = 2**26
# What a file manager adds when it packs an unpacked archive again.
LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)


def refusal(cause: str) -> InvalidArgument:
    return InvalidArgument(f"The archive {cause}.", "file")


def require_within(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise TooLarge(
            f"An archive may hold at most {most_bytes / 2**30:.5g} GiB, packed or unpacked "
            "(MEMHOUSE_IMPORT_MAX_GIB).",
            "file",
        )


@contextmanager
def _refusing(cause: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE:
        raise refusal(cause) from None


def _members(archive: ZipFile) -> dict[str, ZipInfo]:
    """By their paths from the manifest's folder."""
    members: dict[str, ZipInfo] = {}
    for number, member in enumerate(archive.infolist(), 1):
        path = PureWindowsPath(member.filename)  # which knows both separators, and drives
        if path.anchor or ".." in path.parts or stat.S_ISLNK(member.external_attr >> 16):
            raise refusal(f"has an unsafe path or a link, as its member {number}")
        if member.filename.endswith(("/", "\\")) or not LITTER.isdisjoint(path.parts):
            continue
        # Python unpacks the other methods with no bound on memory.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & 1:
            raise refusal("is encrypted, or is compressed otherwise than by deflate")
        if members.setdefault(path.as_posix(), member) is not member:
            raise refusal(f"has a path twice, the second time as its member {number}")
    manifests = (path for path in members if path.rpartition("/")[2] == MANIFEST)
    if (manifest := min(manifests, key=len, default=None)) is None:
        raise refusal(f"has no {MANIFEST}, so it is not an export of an Account")
    folder = manifest.removesuffix(MANIFEST)
    found = {path.removeprefix(folder): m for path, m in members.items() if path.startswith(folder)}
    if len(found) < len(members):
        raise refusal("has a file outside its manifest's folder")
    return found


class Archive:
    """Its methods block."""

    def __init__(self, file: IO[bytes], most_bytes: int) -> None:
        with _refusing("is cut off, or is not a ZIP file"):
            self._zip = ZipFile(file)
        members = self._members = _members(self._zip)
        require_within(sum(member.file_size for member in members.values()), most_bytes)
        self.manifest = self._read_manifest()
        for kind in RECORDS:
            if kind.path not in members or kind.path not in self.manifest.files:
                raise refusal(f"lacks {kind.path}")
        self.blobs = {path: m.file_size for path, m in members.items() if path.startswith(BLOBS)}
        if len(members) > 1 + len(RECORDS) + len(self.blobs):
            raise refusal("has a file that is no part of an export")

    def _read_manifest(self) -> Manifest:
        if self._members[MANIFEST].file_size > MOST_MANIFEST_BYTES:
            raise refusal(f"has a {MANIFEST} of over 1 MiB")
        written = b"".join(self.pieces(MANIFEST))
        try:
            if not 1 <= (found := Format.model_validate_json(written).version) <= VERSION:
                advice = ": upgrade memhouse here" * (found > VERSION)
                raise refusal(
                    f"is of version {found}, and this release reads 1 to {VERSION}{advice}"
                )
            return Manifest.model_validate_json(written)
        except ValidationError as invalid:
            at = "".join(f" at {name}" for name in invalid.errors()[0]["loc"][:1])
            raise refusal(f"has a {MANIFEST} that is not valid{at}") from None

    @contextmanager
    def _opened(self, path: str) -> Iterator[IO[bytes]]:
        place = "a blob" if path.startswith(BLOBS) else path
        with _refusing(f"is damaged in {place}"), self._zip.open(self._members[path]) as member:
            yield member

    def pieces(self, path: str) -> Iterator[bytes]:
        with self._opened(path) as member:
            while piece := member.read(PIECE_BYTES):
                yield piece

    def pages(self, kind: Records) -> Iterator[list[bytes]]:
        """Its lines, about a piece's worth at a time."""
        page, size = [], 0
        with self._opened(kind.path) as member:
            lines = BufferedReader(member, PIECE_BYTES)  # type: ignore[type-var]
            while line := lines.readline(MOST_RECORD_BYTES):
                if len(line) == MOST_RECORD_BYTES:
                    raise refusal(f"has a record of over 64 MiB in {kind.path}")
                page.append(line)
                if (size := size + len(line)) >= PIECE_BYTES:
                    yield page
                    page, size = [], 0
        if page:
            yield page
