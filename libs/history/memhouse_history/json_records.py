"""The records of a JSON file, one in memory at a time: an array's items, or one value a line."""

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
from memhouse_history.files import File

PIECE_CHARS = 2**20
MOST_RECORD_CHARS = 2**27
LONGEST_TOKEN = 12  # a fault this near the end of what has been read may be only its end

DECODER = json.JSONDecoder()
NEXT_VALUE = re.compile(r"[^\s,\ufeff]")  # files that were joined keep their byte order marks
UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    value: Any
    saved_at: datetime  # its file's
    array: int  # which of the file's arrays it is an item of, from 1, or 0 if of none


class _TooLong(Exception):
    pass


def records_of(file: File) -> Generator[Record | BadRecord, None, None]:
    try:
        with BufferedReader(file.open()) as raw:  # type: ignore[type-var]
            encoding = json.detect_encoding(raw.peek(4)[:4])
            with TextIOWrapper(raw, encoding, errors="surrogateescape") as text:
                yield from _Scanner(file, text).records()
    except _TooLong:
        yield BadRecord(str(file.path), "A record is over 128 MiB, so the rest is not read.")
    except (OSError, BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut off or encrypted"
        yield BadRecord(str(file.path), f"It cannot be read to its end: {cause.lower()}.")


class _Scanner:
    def __init__(self, file: File, text: IO[str]) -> None:
        self._name, self._saved_at, self._file = str(file.path), file.saved_at, text
        self._text, self._at = "", 0
        self._line, self._column = 1, 0

    def records(self) -> Iterator[Record | BadRecord]:
        arrays = item = 0
        is_open = False
        while self._seek(NEXT_VALUE):
            if self._text[self._at] == "[" and not is_open:
                arrays, item, is_open = arrays + 1, 0, True
                self._move(self._at + 1)
            elif self._text[self._at] == "]" and is_open:
                is_open = False
                self._move(self._at + 1)
            else:
                item += 1
                place = f"{self._name}, line {self._line}" + f", item {item}" * is_open
                record = self._record(place, arrays * is_open)
                if isinstance(record, json.JSONDecodeError):
                    yield self._pass_over(place, record)
                    is_open = is_open and self._text[self._at : self._at + 1] == "{"
                else:
                    yield record
        if is_open:
            yield BadRecord(f"{self._name}, line {self._line}", "The file is cut off here.")

    def _record(self, place: str, array: int) -> Record | BadRecord | json.JSONDecodeError:
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_at_end = error.pos > len(self._text) - LONGEST_TOKEN
                if (is_at_end or error.msg.startswith("Unterminated")) and self._read_on():
                    continue
                return error
            except (RecursionError, ValueError):
                return json.JSONDecodeError("Too deep, or too long a number", "", 0)
            is_undecoded = UNDECODED.search(self._text, self._at, end)
            self._move(end)
            if is_undecoded:
                return BadRecord(place, "It is not UTF-8. Save the file as UTF-8.")
            return Record(place, value, self._saved_at, array)

    def _pass_over(self, place: str, error: json.JSONDecodeError) -> BadRecord:
        """Go on at the next line that opens a value, and is indented no further than this one."""
        depth = min(self._column, 16)
        is_found = self._seek(re.compile(rf"\n[ \t]{{0,{depth}}}(?=[{{\[])"), keep=depth + 1)
        if is_found:
            self._seek(NEXT_VALUE)
        fault = error.msg.removesuffix(" at").lower()
        if error.doc[error.pos : error.pos + 1] in ("\r", "\n") and "control" in fault:
            fault = "the line ends inside a string"
        cause = f"It is not valid JSON ({fault})"
        return BadRecord(place, cause + ("." if is_found else ", and nothing after it is read."))

    def _seek(self, pattern: re.Pattern[str], keep: int = 0) -> bool:
        """`keep` is the longest that a match can be, less one."""
        while not (found := pattern.search(self._text, self._at)):
            self._move(max(self._at, len(self._text) - keep))
            if not self._read_on():
                self._move(len(self._text))
                return False
        self._move(found.start())
        return True

    def _move(self, to: int) -> None:
        newline = self._text.rfind("\n", self._at, to)
        self._column = self._column + to - self._at if newline < 0 else to - newline - 1
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_on(self) -> bool:
        """What is held doubles, so a long record is parsed only a few times."""
        if (held := len(self._text) - self._at) >= MOST_RECORD_CHARS:
            raise _TooLong
        more = self._file.read(max(held, PIECE_CHARS))
        self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
