"""Streams the records of a JSON file with ijson: the items of an array, or one value per line.

ijson is fed one line at a time, so that each record has a line number, and reading can resume after
a broken record.
"""

import json
import re
import zlib
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from io import BufferedReader, TextIOWrapper
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile

import ijson

from memhouse_history.entries import BadRecord
from memhouse_history.files import HistoryFile

READ_CHARS = 2**20
MAX_RECORD_CHARS = 2**27
MAX_DEPTH = 200

BACKEND = ijson.get_backend("python")  # the C one corrupts lone surrogates, which exports contain
SYNTAX_ERRORS = (ijson.JSONError, ValueError)
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Record:
    """One parsed JSON value. `place` is its file, line and item number, for error reports."""

    place: str
    value: Any
    modified_at: datetime  # of its file
    array: int  # the number, from 1, of the top-level array that holds it, or 0 if none does


class _Chunk(NamedTuple):
    """A line, or a part of one that is longer than `READ_CHARS`."""

    line: int
    text: str
    starts_line: bool


class _RecordTooLong(Exception):
    pass


def read_records(file: HistoryFile) -> Generator[Record | BadRecord, None, None]:
    """Yield a file's records, with few in memory at a time. Errors become BadRecords."""
    try:
        with BufferedReader(file.open()) as raw:  # type: ignore[type-var]
            encoding = json.detect_encoding(raw.peek(4)[:4])
            with TextIOWrapper(raw, encoding, errors="surrogateescape") as text:
                yield from _RecordReader(file, text).records()
    except _RecordTooLong:
        yield BadRecord(str(file.path), "A record is over 128 MiB, so the rest is not read.")
    except (OSError, BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut off or encrypted"
        yield BadRecord(str(file.path), f"It cannot be read to its end: {cause.lower()}.")


def _chunks(file: IO[str]) -> Iterator[_Chunk]:
    line, starts_line = 1, True
    for text in iter(partial(file.readline, READ_CHARS), ""):
        # Concatenated files have a BOM at the start of a later line.
        yield _Chunk(line, text.lstrip("\ufeff") if starts_line else text, starts_line)
        starts_line = text.endswith("\n")
        line += starts_line


class _RecordBuilder:
    """Receives ijson's events, and builds a record from each top-level value or array item."""

    def __init__(self, file: HistoryFile) -> None:
        self.finished: deque[Record | BadRecord] = deque()
        self.line = 1  # the one being parsed
        self.boundaries = 0  # goes up whenever a record or a top-level array starts or ends
        self.depth = 0  # within the current record
        self.in_array = self.has_undecoded_bytes = False
        self.is_resuming_array = False  # the next "[" is not in the file
        self._file, self._value = file, ijson.ObjectBuilder()
        self._arrays = self._items = self._start_line = 0

    def place(self, line: int) -> str:
        return f"{self._file.path}, line {line}" + f", item {self._items}" * self.in_array

    def send(self, event: tuple[str, Any]) -> None:
        name = event[0]
        if not self.depth:
            self.boundaries += 1
            if name == "end_array" or self.is_resuming_array:
                self.in_array, self.is_resuming_array = self.is_resuming_array, False
                return
            if name == "start_array" and not self.in_array:
                self._arrays, self._items, self.in_array = self._arrays + 1, 0, True
                return
            self._value, self._start_line = ijson.ObjectBuilder(), self.line
            self._items += 1
        self._value.event(*event)
        self.depth += (name in ("start_map", "start_array")) - (name in ("end_map", "end_array"))
        if self.depth > MAX_DEPTH:
            raise ValueError
        if not self.depth:
            self.boundaries += 1
            self.finished.append(self._record())

    def _record(self) -> Record | BadRecord:
        place, value = self.place(self._start_line), self._value.value
        if self.has_undecoded_bytes and UNDECODED_BYTE.search(
            json.dumps(value, ensure_ascii=False)
        ):
            return BadRecord(place, "It is not UTF-8. Save the file as UTF-8.")
        return Record(place, value, self._file.modified_at, self._arrays * self.in_array)

    def drop_record(self, line: int) -> str:
        """Give up the current record, which starts on this line, and return its place."""
        self._items, self.depth = self._items + (not self.depth), 0
        return self.place(line)


class _RecordReader:
    """Feeds a file to ijson. After a syntax error, it starts a new parser at the next record."""

    def __init__(self, file: HistoryFile, text: IO[str]) -> None:
        self._builder, self._chunks = _RecordBuilder(file), _chunks(text)
        self._pending: list[_Chunk] = []  # those of the unfinished record
        self._to_replay: deque[_Chunk] = deque()

    def records(self) -> Iterator[Record | BadRecord]:
        while True:
            try:
                yield from self._parse()
                return
            except SYNTAX_ERRORS:
                yield from self._take_finished()
            yield self._skip_bad_record()
            if not self._to_replay:
                return

    def _take_finished(self) -> Iterator[Record | BadRecord]:
        while self._builder.finished:
            yield self._builder.finished.popleft()

    def _next_chunk(self) -> _Chunk | None:
        return self._to_replay.popleft() if self._to_replay else next(self._chunks, None)

    def _parse(self) -> Iterator[Record | BadRecord]:
        builder, size = self._builder, 0
        parser = BACKEND.basic_parse_coro(builder, multiple_values=True, use_float=True)
        try:
            if builder.is_resuming_array:
                parser.send(b"[")
            while chunk := self._next_chunk():
                size = size * bool(self._pending) + len(chunk.text)
                if size > MAX_RECORD_CHARS:
                    raise _RecordTooLong
                if self._feed(parser, chunk):
                    size = len(chunk.text)
                yield from self._take_finished()
            if builder.boundaries or self._pending:  # ijson refuses an empty file
                parser.close()
            yield from self._take_finished()
        finally:
            with suppress(*SYNTAX_ERRORS):
                parser.close()

    def _feed(self, parser: Generator[None, bytes, None], chunk: _Chunk) -> bool:
        """Parse one chunk, and return whether a record started or ended in it."""
        builder, boundaries = self._builder, self._builder.boundaries
        builder.line = chunk.line
        builder.has_undecoded_bytes |= bool(UNDECODED_BYTE.search(chunk.text))
        if self._pending or not chunk.text.isspace():
            self._pending.append(chunk)
        # People leave commas at the ends of JSON Lines, so a line's last one is sent by itself.
        body = chunk.text.rstrip().removesuffix(",")
        try:
            for part in filter(None, (body, chunk.text[len(body) :])):
                is_stray_comma = part is not body and not (builder.depth or builder.in_array)
                parser.send((" " if is_stray_comma else part).encode(errors="backslashreplace"))
        finally:
            if builder.boundaries > boundaries:
                self._pending = [chunk]
        if builder.boundaries > boundaries and not builder.depth:
            self._pending = []
        return builder.boundaries > boundaries

    def _skip_bad_record(self) -> BadRecord:
        """Move to the next line that opens a value, and is indented no more than the bad record."""
        builder = self._builder
        if not self._pending:
            builder.in_array = False
            return BadRecord(builder.place(builder.line), "The file is cut off here.")
        first, *rest = self._pending
        place, self._pending = builder.drop_record(first.line), []
        self._to_replay.extendleft(reversed(rest))
        indent = len(first.text) - len(first.text.lstrip(" \t[")) if first.starts_line else 0
        opens_value = re.compile(rf"[ \t]{{0,{indent}}}([{{\[])")
        while chunk := self._next_chunk():
            if chunk.starts_line and (found := opens_value.match(chunk.text)):
                self._to_replay.appendleft(chunk)
                builder.is_resuming_array = builder.in_array = builder.in_array and found[1] == "{"
                return BadRecord(place, "It is not valid JSON.")
        return BadRecord(place, "It is not valid JSON, and nothing after it is read.")
