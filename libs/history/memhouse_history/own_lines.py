"""memhouse's own JSON Lines: each record is the body of an ingest call."""

from collections import Counter
from collections.abc import Iterator

from memhouse_history.entries import BadRecord, Choices, Entry, Said, fingerprint, said
from memhouse_history.records import Record
from memhouse_store import scopes

OWN_FIELDS = {"session_id", "scope_path", "peer_key", "peer_name", "occurred_at", "request_id"}


class OwnLines:
    name = "jsonl"

    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self._repeats: Counter[str] = Counter()

    @staticmethod
    def knows(value: object) -> bool:
        return any(isinstance(b, dict) and not OWN_FIELDS.isdisjoint(b) for b in _bodies(value))

    def read(self, record: Record) -> Iterator[Entry]:
        bodies = _bodies(record.value)
        for number, body in enumerate(bodies, 1):
            place = record.place + f", message {number}" * (len(bodies) > 1)
            if isinstance(body, dict):
                yield self._identified(said(place, self._filled(body)))
            else:
                yield BadRecord(place, "It is not a JSON object.")

    def _filled(self, body: dict[str, object]) -> dict[str, object]:
        choices, given = self._choices, {n: v for n, v in body.items() if v not in (None, "")}
        defaults: dict[str, object] = {
            "scope_path": choices.scope_path or scopes.ROOT,
            "session_id": choices.session,
        }
        if isinstance(speaker := given.get("peer_key"), str):
            given["peer_key"] = choices.key_of(speaker)
        elif choices.peer_key and given.get("role", "user") == "user":
            defaults |= choices.person
        return defaults | given

    def _identified(self, entry: Said | BadRecord) -> Said | BadRecord:
        """Lines that are alike, such as two of "ok" with no time, are told apart by counting."""
        if isinstance(entry, Said) and not (m := entry.message).request_id:
            body = fingerprint(m.scope_path, m.session_id, m.peer_key, m.occurred_at, m.content)
            self._repeats[body] += 1
            m.request_id = f"line:{body}:{self._repeats[body]}"
        if isinstance(entry, Said) and self._choices.at:  # which is no part of its id
            entry.message.occurred_at = entry.message.occurred_at or self._choices.at.isoformat()
        return entry


def _bodies(value: object) -> list[object]:
    """The body of a batch call stands for its messages."""
    messages = value.get("messages") if isinstance(value, dict) else None
    return messages if isinstance(messages, list) else [value]
