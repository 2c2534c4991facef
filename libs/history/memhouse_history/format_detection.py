"""Tells which format a history is in, and reads it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from memhouse_history import slack
from memhouse_history.addressees import addressed
from memhouse_history.chatgpt import ChatGpt
from memhouse_history.entries import BadRecord, Choices, Entry, Unreadable
from memhouse_history.files import File, files_at
from memhouse_history.json_records import Record, records_of
from memhouse_history.native_jsonl import OwnLines
from memhouse_history.openai_messages import MessageLists

TELLING_RECORDS = 100
CONVERSATIONS = re.compile(r"conversations([-_]?\d+)?\.json")
UNKNOWN = "it is not a Slack or ChatGPT export, a list of messages, or memhouse's JSON Lines"
OF_AN_ARCHIVE = {"manifest.json", "audit_entries.jsonl"}

Reader = ChatGpt | OwnLines | MessageLists


@dataclass(frozen=True)
class History:
    format: str
    entries: Iterator[Entry]
    sets_up_scopes: bool = False  # as private or as shared, which only an admin can


@contextmanager
def history_at(path: Path, choices: Choices) -> Iterator[History]:
    """Raises Unreadable or OSError."""
    with files_at(path) as files:
        if {file.path.name for file in files} >= OF_AN_ARCHIVE:
            raise Unreadable("it is an Account's export, which `memhouse import` reads")
        if (root := slack.root_of(files)) and (path.is_dir() or len(files) > 1):
            yield History("slack", slack.Slack(files, root, choices).entries(), True)
        else:
            files = [file for file in files if CONVERSATIONS.fullmatch(file.path.name)] or files
            reader = _reader_for(files, choices)
            entries = _entries(files, reader)
            if not isinstance(reader, ChatGpt):
                yield History(reader.name, addressed(entries, reader.default_addressee))
            elif reader.private_scope:
                yield History(reader.name, chain([reader.private_scope], entries), True)
            else:
                yield History(reader.name, entries)


def _reader_for(files: Sequence[File], choices: Choices) -> Reader:
    first: Record | BadRecord | None = None
    for file in files:
        with closing(records_of(file)) as records:
            for record in islice(records, TELLING_RECORDS):
                first = first or record
                value = record.value if isinstance(record, Record) else None
                if ChatGpt.knows(value):
                    return ChatGpt(choices)
                if OwnLines.knows(value):
                    return OwnLines(choices)
                if MessageLists.knows(value):
                    return MessageLists(choices)
    if isinstance(first, BadRecord):
        raise Unreadable(f"{UNKNOWN}. {first.place}: {first.cause.removesuffix('.')}")
    raise Unreadable(UNKNOWN if first else "it has no records")


def _entries(files: Sequence[File], reader: Reader) -> Iterator[Entry]:
    for file in files:
        for record in records_of(file):
            yield from [record] if isinstance(record, BadRecord) else reader.read(record)
        if isinstance(reader, MessageLists):
            yield from reader.finish()
