"""Counts what a history holds, and tells of each fault as it is met."""

import sys
from dataclasses import dataclass, field

from tqdm import tqdm

from memhouse_deploy.terminal import plain
from memhouse_history.entries import BadRecord, Entry, NoMessage, PrivateScope, Said

MOST_BAD_SHOWN = 50


@dataclass
class Tally:
    messages: int = 0
    private_scopes: int = 0
    not_messages: int = 0
    scopes: set[str] = field(default_factory=set)
    sessions: set[tuple[str, str]] = field(default_factory=set)
    speakers: set[str] = field(default_factory=set)
    bad_records: list[dict[str, str]] = field(default_factory=list)
    warnings: dict[str, None] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        match entry:
            case Said(_, message):
                self.messages += 1
                self.scopes.add(message.scope_path)
                self.sessions.add((message.scope_path, message.session_id))
                self.speakers.add(message.peer_key)
            case PrivateScope():
                self.private_scopes += 1
            case NoMessage():
                self.not_messages += 1
            case BadRecord(place, cause):
                self.bad_records.append({"place": place, "cause": cause})
                if len(self.bad_records) <= MOST_BAD_SHOWN:
                    tqdm.write(plain(f"{place}: {cause}"), sys.stderr)
                elif len(self.bad_records) == MOST_BAD_SHOWN + 1:
                    tqdm.write("More records are bad. --json lists them all.", sys.stderr)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings[warning] = None
            tqdm.write(plain(f"Warning: {warning}"), sys.stderr)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "messages": self.messages,
            "speakers": len(self.speakers - {""}),
            "sessions": len(self.sessions),
            "scopes": len(self.scopes),
            "private_scopes": self.private_scopes,
            "not_messages": self.not_messages,
        }
