"""Detects a history's format, and reads it with the matching reader."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from memhouse_history import slack
from memhouse_history.addressees import add_addressees
from memhouse_history.chatgpt import ChatGptReader
from memhouse_history.entries import BadRecord, Choices, Entry, Unreadable
from memhouse_history.files import HistoryFile, open_files
from memhouse_history.json_records import Record, read_records
from memhouse_history.native_jsonl import NativeJsonlReader
from memhouse_history.openai_messages import OpenAiMessagesReader

DETECTION_SAMPLE_RECORDS = 100
CHATGPT_FILE_NAME = re.compile(r"conversations([-_]?\d+)?\.json")
UNKNOWN_FORMAT = "it is not a Slack or ChatGPT export, a list of messages, or memhouse's JSON Lines"
ACCOUNT_ARCHIVE_FILES = {"manifest.json", "audit_entries.jsonl"}

Reader = ChatGptReader | NativeJsonlReader | OpenAiMessagesReader


@dataclass(frozen=True)
class History:
    """An open history: the name of its format, and a lazy stream of its entries."""

    format: str
    entries: Iterator[Entry]
    sets_up_scopes: bool = False  # it makes scopes private or shared, which needs an admin key


@contextmanager
def history_at(path: Path, choices: Choices) -> Iterator[History]:
    """Open a ZIP, a folder or a file as a history. Raises Unreadable or OSError."""
    with open_files(path) as files:
        if {file.path.name for file in files} >= ACCOUNT_ARCHIVE_FILES:
            raise Unreadable("it is an Account's export, which `memhouse import` reads")
        if (root := slack.find_root(files)) and (path.is_dir() or len(files) > 1):
            yield History("slack", slack.SlackReader(files, root, choices).entries(), True)
        else:
            files = [file for file in files if CHATGPT_FILE_NAME.fullmatch(file.path.name)] or files
            reader = _reader_for(files, choices)
            entries = _entries(files, reader)
            if not isinstance(reader, ChatGptReader):
                yield History(reader.name, add_addressees(entries, reader.default_addressee))
            elif reader.private_scope:
                yield History(reader.name, chain([reader.private_scope], entries), True)
            else:
                yield History(reader.name, entries)


def _reader_for(files: Sequence[HistoryFile], choices: Choices) -> Reader:
    first: Record | BadRecord | None = None
    for file in files:
        with closing(read_records(file)) as records:
            for record in islice(records, DETECTION_SAMPLE_RECORDS):
                first = first or record
                value = record.value if isinstance(record, Record) else None
                if ChatGptReader.recognises(value):
                    return ChatGptReader(choices)
                if NativeJsonlReader.recognises(value):
                    return NativeJsonlReader(choices)
                if OpenAiMessagesReader.recognises(value):
                    return OpenAiMessagesReader(choices)
    if isinstance(first, BadRecord):
        raise Unreadable(f"{UNKNOWN_FORMAT}. {first.place}: {first.cause.removesuffix('.')}")
    raise Unreadable(UNKNOWN_FORMAT if first else "it has no records")


def _entries(files: Sequence[HistoryFile], reader: Reader) -> Iterator[Entry]:
    for file in files:
        for record in read_records(file):
            yield from [record] if isinstance(record, BadRecord) else reader.read(record)
        if isinstance(reader, OpenAiMessagesReader):
            yield from reader.finish()
