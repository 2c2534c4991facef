"""memhouse's own JSON Lines: each record is the body of an ingest call."""

from collections import Counter
from collections.abc import Iterator

from memhouse_history.entries import BadRecord, Choices, Entry, fingerprint, message_entry
from memhouse_history.json_records import Record
from memhouse_store import scopes

DISTINCTIVE_FIELDS = {
    "session_id",
    "scope_path",
    "peer_key",
    "peer_name",
    "occurred_at",
    "request_id",
    "with_peer_key",
}
IDENTITY_FIELDS = ("scope_path", "session_id", "peer_key", "occurred_at", "content")


class NativeJsonlReader:
    """Reads ingest request bodies, and fills in the fields that they leave out."""

    name = "jsonl"

    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.default_addressee = choices.key_of(choices.peer_key or "")
        self._occurrences: Counter[str] = Counter()

    @staticmethod
    def recognises(value: object) -> bool:
        return any(
            isinstance(b, dict) and not DISTINCTIVE_FIELDS.isdisjoint(b) for b in _bodies(value)
        )

    def read(self, record: Record) -> Iterator[Entry]:
        bodies = _bodies(record.value)
        for number, body in enumerate(bodies, 1):
            place = record.place + f", message {number}" * (len(bodies) > 1)
            if isinstance(body, dict):
                yield message_entry(place, self._with_defaults(body))
            else:
                yield BadRecord(place, "It is not a JSON object.")

    def _with_defaults(self, body: dict[str, object]) -> dict[str, object]:
        choices, line = self._choices, {n: v for n, v in body.items() if v not in (None, "")}
        line.setdefault("session_id", choices.session)
        if choices.peer_key and "peer_key" not in line and line.get("role", "user") == "user":
            line = {**choices.person, **line}
        if "request_id" not in line:
            # Lines that are alike, such as two of "ok" with no time, are told apart by counting.
            self._occurrences[digest := fingerprint(*map(line.get, IDENTITY_FIELDS))] += 1
            line["request_id"] = f"line:{digest}:{self._occurrences[digest]}"
        for name in ("peer_key", "with_peer_key"):
            if isinstance(key := line.get(name), str):
                line[name] = choices.key_of(key)
        line.setdefault("group", choices.group)
        line.setdefault("scope_path", choices.scope_path or scopes.ROOT)
        line.setdefault("occurred_at", choices.at and choices.at.isoformat())
        return line


def _bodies(value: object) -> list[object]:
    """Return the messages of a batch request's body, or else the value as a single message."""
    messages = value.get("messages") if isinstance(value, dict) else None
    return messages if isinstance(messages, list) else [value]
