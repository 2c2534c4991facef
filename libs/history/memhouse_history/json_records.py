"""Streams the records of a JSON file: the items of an array, or one value per line.

The standard library's decoder parses each record. This module only finds where records start,
counts lines, and resumes after a broken record. A streaming parser such as ijson does none of that,
and its C backend corrupts lone surrogate escapes, which chat exports contain.
"""

import json
import re
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import datetime
from io import BufferedReader, TextIOWrapper
from typing import IO, Any
from zipfile import BadZipFile

from memhouse_history.entries import BadRecord
from memhouse_history.files import HistoryFile

READ_CHARS = 2**20
MAX_RECORD_CHARS = 2**27
MAX_TOKEN_CHARS = 12  # an error this close to the buffer's end may be just a split token

DECODER = json.JSONDecoder()
NEXT_VALUE = re.compile(r"[^\s,\ufeff]")  # concatenated files have BOMs in the middle
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Record:
    """One parsed JSON value. `place` is its file, line and item number, for error reports."""

    place: str
    value: Any
    modified_at: datetime  # of its file
    array: int  # the number, from 1, of the top-level array that holds it, or 0 if none does


class _RecordTooLong(Exception):
    pass


def read_records(file: HistoryFile) -> Generator[Record | BadRecord, None, None]:
    """Yield a file's records, with only one in memory at a time. Errors become BadRecords."""
    try:
        with BufferedReader(file.open()) as raw:  # type: ignore[type-var]
            encoding = json.detect_encoding(raw.peek(4)[:4])
            with TextIOWrapper(raw, encoding, errors="surrogateescape") as text:
                yield from _RecordScanner(file, text).records()
    except _RecordTooLong:
        yield BadRecord(str(file.path), "A record is over 128 MiB, so the rest is not read.")
    except (OSError, BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut off or encrypted"
        yield BadRecord(str(file.path), f"It cannot be read to its end: {cause.lower()}.")


class _RecordScanner:
    """Walks through a text file with a sliding buffer, tracking the line and the column."""

    def __init__(self, file: HistoryFile, text: IO[str]) -> None:
        self._name, self._modified_at, self._file = str(file.path), file.modified_at, text
        self._buffer, self._position = "", 0
        self._line, self._column = 1, 0

    def records(self) -> Iterator[Record | BadRecord]:
        arrays = item = 0
        in_array = False
        while self._seek(NEXT_VALUE):
            if self._buffer[self._position] == "[" and not in_array:
                arrays, item, in_array = arrays + 1, 0, True
                self._advance(self._position + 1)
            elif self._buffer[self._position] == "]" and in_array:
                in_array = False
                self._advance(self._position + 1)
            else:
                item += 1
                place = f"{self._name}, line {self._line}" + f", item {item}" * in_array
                record = self._decode_record(place, arrays * in_array)
                if isinstance(record, json.JSONDecodeError):
                    yield self._skip_bad_record(place, record)
                    in_array = in_array and self._buffer[self._position : self._position + 1] == "{"
                else:
                    yield record
        if in_array:
            yield BadRecord(f"{self._name}, line {self._line}", "The file is cut off here.")

    def _decode_record(self, place: str, array: int) -> Record | BadRecord | json.JSONDecodeError:
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                is_at_end = error.pos > len(self._buffer) - MAX_TOKEN_CHARS
                if (is_at_end or error.msg.startswith("Unterminated")) and self._read_more():
                    continue
                return error
            except (RecursionError, ValueError):
                return json.JSONDecodeError("Too deep, or too long a number", "", 0)
            is_undecoded = UNDECODED_BYTE.search(self._buffer, self._position, end)
            self._advance(end)
            if is_undecoded:
                return BadRecord(place, "It is not UTF-8. Save the file as UTF-8.")
            return Record(place, value, self._modified_at, array)

    def _skip_bad_record(self, place: str, error: json.JSONDecodeError) -> BadRecord:
        """Move to the next line that opens a value, and is indented no more than the bad record."""
        indent = min(self._column, 16)
        is_found = self._seek(re.compile(rf"\n[ \t]{{0,{indent}}}(?=[{{\[])"), keep=indent + 1)
        if is_found:
            self._seek(NEXT_VALUE)
        reason = error.msg.removesuffix(" at").lower()
        if error.doc[error.pos : error.pos + 1] in ("\r", "\n") and "control" in reason:
            reason = "the line ends inside a string"
        cause = f"It is not valid JSON ({reason})"
        return BadRecord(place, cause + ("." if is_found else ", and nothing after it is read."))

    def _seek(self, pattern: re.Pattern[str], keep: int = 0) -> bool:
        """Move to the next match, reading more as needed. `keep` is its maximum length less 1."""
        while not (found := pattern.search(self._buffer, self._position)):
            self._advance(max(self._position, len(self._buffer) - keep))
            if not self._read_more():
                self._advance(len(self._buffer))
                return False
        self._advance(found.start())
        return True

    def _advance(self, to: int) -> None:
        newline = self._buffer.rfind("\n", self._position, to)
        self._column = self._column + to - self._position if newline < 0 else to - newline - 1
        self._line += self._buffer.count("\n", self._position, to)
        self._position = to

    def _read_more(self) -> bool:
        """Double the buffer, so that a long record is parsed only a few times."""
        if (buffered := len(self._buffer) - self._position) >= MAX_RECORD_CHARS:
            raise _RecordTooLong
        more = self._file.read(max(buffered, READ_CHARS))
        self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
