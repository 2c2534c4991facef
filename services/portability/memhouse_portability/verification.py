"""Checks an archive whole: its hashes, whose rows it holds, and its audit chain."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, KeysView
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Any

from memhouse_portability.archive_reader import Archive, refusal
from memhouse_portability.manifest import BLOBS
from memhouse_portability.records import (
    ACCOUNT,
    AUDIT_ENTRIES,
    AUDIT_HEAD,
    MESSAGES,
    RECEIPT_ITEMS,
    RECORDS,
    VERSIONS,
    Records,
)
from memhouse_store.audit import entry_hash

EPOCH = datetime.fromtimestamp(0, UTC)
ACCEPTED = {"message.accepted": "speaker_peer_id", "version.accepted": "uploader_peer_id"}

Record = dict[str, Any]


class _Fault(Exception):
    """What is wrong with one record."""


def bytes_to_verify(archive: Archive) -> int:
    return 2 * archive.manifest.record_bytes + sum(archive.blobs.values())


def verify(archive: Archive) -> Iterator[int]:
    """Yield the bytes that each step has read."""
    for kind in RECORDS:
        yield from _check_hash(archive, kind.path, archive.manifest.files[kind.path].sha256)
    # A database with no name is on disk, and goes when it closes. Memory so stays level.
    with closing(sqlite3.connect("", check_same_thread=False)) as accepted:
        accepted.execute("CREATE TABLE accepted (id PRIMARY KEY, seal) WITHOUT ROWID")
        checks = _Checks(archive, accepted)
        for kind in RECORDS:
            yield from checks.run(kind)
        if accepted.execute("SELECT 1 FROM accepted").fetchone():
            raise refusal("lacks a message or a version that was accepted, and was not erased")
    for path, size in checks.blobs.items():
        if archive.blobs.get(path, size) != size:
            raise refusal(f"has been altered: {path} is not of the size that its version gives")
    if checks.blobs != archive.blobs or len(archive.blobs) != archive.manifest.blobs:
        raise refusal("has other blobs than its document versions name")
    for path in archive.blobs:
        yield from _check_hash(archive, path, path.removeprefix(BLOBS))


def _check_hash(archive: Archive, path: str, expected: str) -> Iterator[int]:
    digest = hashlib.sha256()
    for piece in archive.pieces(path):
        digest.update(piece)
        yield len(piece)
    if digest.hexdigest() != expected:
        raise refusal(f"has been altered: {path} does not match its hash")


class _Checks:
    def __init__(self, archive: Archive, accepted: sqlite3.Connection) -> None:
        self._archive, self._accepted, self._manifest = archive, accepted, archive.manifest
        self._account_id = str(archive.manifest.account_id)
        self._entries, self._head = 0, b""
        self.blobs: dict[str, int] = {}  # their sizes, by their paths
        self._own_checks: dict[str, Callable[[Record], None]] = {
            ACCOUNT.name: self._account,
            AUDIT_ENTRIES.name: self._entry,
            AUDIT_HEAD.name: self._stored_head,
            MESSAGES.name: self._message,
            VERSIONS.name: self._version,
            RECEIPT_ITEMS.name: self._receipt_item,
        }

    def run(self, kind: Records) -> Iterator[int]:
        number, fields = 0, kind.as_in(self._manifest.version).fields.keys()
        for page in self._archive.pages(kind):
            for line in page:
                number += 1
                place = f"at line {number} of {kind.path}"
                try:
                    self._check(kind, fields, json.loads(line.decode()))
                except _Fault as fault:
                    raise refusal(f"{fault}, {place}") from None
                except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
                    raise refusal(f"has a record that is not valid, {place}") from None
            yield sum(map(len, page))
        is_single = kind is ACCOUNT or kind is AUDIT_HEAD
        if number != self._manifest.files[kind.path].records or (is_single and number != 1):
            raise refusal(f"has the wrong number of records in {kind.path}")

    def _check(self, kind: Records, fields: KeysView[str], record: Record) -> None:
        if record.keys() != fields:
            raise ValueError
        if record["account_id"] != self._account_id:
            raise _Fault("has a row that names another Account")
        if check := self._own_checks.get(kind.name):
            check(record)

    def _account(self, account: Record) -> None:
        if account["name"] != self._manifest.account_name:
            raise _Fault("has another name for the Account than its manifest has")

    def _entry(self, entry: Record) -> None:
        self._entries += 1
        micros = (datetime.fromisoformat(entry["at"]) - EPOCH) // timedelta(microseconds=1)
        what = (entry["actor"], entry["action"], entry["resource_id"], entry["scope_id"] or "")
        fields = (self._account_id, self._entries, micros, *what, entry["detail"])
        self._head = entry_hash(self._head, fields)
        if (entry["seq"], entry["hash"]) != (self._entries, self._head.hex()):
            raise _Fault("has a broken audit chain")
        if author := ACCEPTED.get(entry["action"]):
            detail = json.loads(entry["detail"])
            seal = f"{entry['scope_id']} {detail[author]} {detail['content_hash']}"
            sealed = str(entry["resource_id"]), seal
            self._accepted.execute("REPLACE INTO accepted VALUES (?, ?)", sealed)

    def _stored_head(self, head: Record) -> None:
        reached = f"{self._account_id}:{self._entries}:{self._head.hex()}"
        stored = f"{self._account_id}:{head['seq']}:{head['hash']}"
        if not self._entries or {stored, self._manifest.audit_head} != {reached}:
            raise _Fault("has an audit chain that does not end at its head")

    def _message(self, message: Record) -> None:
        self._require_accepted(message, message["speaker_id"], message["content"].encode())

    def _version(self, version: Record) -> None:
        digest = bytes.fromhex(version["hash"])
        self._require_accepted(version, version["uploader_id"], digest)
        self.blobs[BLOBS + digest.hex()] = version["size"]

    def _receipt_item(self, item: Record) -> None:
        if item["erased"]:
            self._accepted.execute("DELETE FROM accepted WHERE id = ?", (str(item["id"]),))

    def _require_accepted(self, observation: Record, author_id: str | None, content: bytes) -> None:
        salted = hashlib.sha256(bytes.fromhex(observation["salt"]) + content).hexdigest()
        sealed = str(observation["id"]), f"{observation['scope_id']} {author_id} {salted}"
        tick_off = "DELETE FROM accepted WHERE id = ? AND seal = ?"
        if not self._accepted.execute(tick_off, sealed).rowcount:
            raise _Fault("has an observation that its audit chain did not accept")
