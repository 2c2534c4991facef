"""A statement's identity, and what saying it again may change."""

import hashlib
import json
import unicodedata
from dataclasses import dataclass, fields, replace
from datetime import datetime
from uuid import UUID

from memhouse_governance.knowledge.states import UNDECIDED, State
from memhouse_store.legacy import Row

SENSITIVITIES = ("public", "internal", "personal", "restricted")
GUARDED = ("personal", "restricted")
TARGETS = ("peer", "scope", "account")
SETS = {
    **dict.fromkeys(("said_by", "echoed_by", "document_ids", "uploaded_by"), "uuid"),
    **dict.fromkeys(("consents", "withdrawn_consents"), "text"),
}
APOSTROPHES = str.maketrans("‘’ʼ", "'''")


@dataclass(frozen=True, slots=True)
class Knowledge:
    """The part of a statement that governance reads and changes."""

    id: UUID
    scope_id: UUID
    state: State
    target: str
    sensitivity: str
    evidence: str
    confidence: float
    said_at: datetime
    last_said_at: datetime
    said_by: frozenset[UUID] = frozenset()
    echoed_by: frozenset[UUID] = frozenset()
    document_ids: frozenset[UUID] = frozenset()
    uploaded_by: frozenset[UUID] = frozenset()
    subject_id: UUID | None = None
    kind: str = "fact"
    revision: int = 0
    approved_target: str | None = None
    consents: frozenset[str] = frozenset()
    withdrawn_consents: frozenset[str] = frozenset()
    deferred_until: datetime | None = None
    revalidate_after: datetime | None = None
    expires_at: datetime | None = None
    shared_in: UUID | None = None
    replaced_by: UUID | None = None
    succession: str | None = None
    follow_up: bool = False
    outdated_by: UUID | None = None
    outdated_at: datetime | None = None
    examined: bool = False
    set_key: bytes | None = None
    derivation: str | None = None
    is_input: bool = False
    has_rivals: bool = False
    in_doubt: bool = False
    owner_id: UUID | None = None  # a person, or a group's session; None if it is shared
    mask_reason: str | None = None

    @property
    def is_shared(self) -> bool:
        """Whether every reader sees it while it is placed. `published_knowledge` agrees."""
        return self.target != "peer" or (self.owner_id is None and self.sensitivity not in GUARDED)

    @property
    def standing(self) -> State:
        """What a later statement has outdated was once true, and moves as if it had expired."""
        return State.EXPIRED if self.outdated_at and self.state is State.SUPERSEDED else self.state

    @property
    def audience(self) -> frozenset[UUID] | None:
        """Who sees it while it is placed, if not everybody. `addressed_knowledge` agrees."""
        if self.is_shared:
            return None
        if self.sensitivity in GUARDED:
            return self.said_by.union(self.uploaded_by, filter(None, [self.subject_id]))
        return frozenset(filter(None, [self.owner_id]))

    @property
    def wanted_target(self) -> str:
        return self.approved_target or self.target

    @property
    def corroboration(self) -> int:
        return len(self.said_by | self.echoed_by) + len(self.document_ids)

    @classmethod
    def of(cls, row: Row) -> "Knowledge":
        values = {field.name: getattr(row, field.name) for field in fields(cls)}
        values |= {name: frozenset(values[name]) for name in SETS}
        return replace(cls(**values), state=State(row.state))


def normalised(statement: str) -> str:
    text = unicodedata.normalize("NFC", statement.casefold()).translate(APOSTROPHES)
    return " ".join(text.split()).rstrip(".!。 ")


def identity(
    scope_id: UUID,
    subject_id: UUID | None,
    statement: str,
    valid_time: tuple[datetime | None, datetime | None],
) -> bytes:
    instants = [moment and moment.timestamp() for moment in valid_time]
    parts = [str(scope_id), str(subject_id), normalised(statement), instants]
    return hashlib.sha256(json.dumps(parts).encode()).digest()


def owned(shared_identity: bytes, owner_id: UUID | None) -> bytes:
    """The identity of the same words as one owner's. `governance.set_owner` agrees."""
    if owner_id is None:
        return shared_identity
    return hashlib.sha256(shared_identity + owner_id.bytes).digest()


def merged(stored: Knowledge, again: Knowledge) -> Knowledge:
    """A merge adds support. It never loosens the target or the sensitivity."""
    target, sensitivity = stored.target, stored.sensitivity
    if stored.state in UNDECIDED:
        # The new support may open a gate, so the stricter reading has to count.
        sensitivity = max(sensitivity, again.sensitivity, key=SENSITIVITIES.index)
        # Hearsay that waits at a wider level must not keep a subject from their own words.
        if (stored.evidence, again.evidence, again.target) == ("indirect", "direct", "peer"):
            target = "peer"
    return replace(
        stored,
        target=target,
        sensitivity=sensitivity,
        # A curator who approved it had not seen that it was this sensitive.
        approved_target=stored.approved_target if sensitivity == stored.sensitivity else None,
        evidence="direct" if "direct" in (stored.evidence, again.evidence) else "indirect",
        confidence=max(stored.confidence, again.confidence),
        said_at=min(stored.said_at, again.said_at),
        last_said_at=max(stored.last_said_at, again.last_said_at),
        said_by=stored.said_by | again.said_by,
        echoed_by=stored.echoed_by | again.echoed_by,
        document_ids=stored.document_ids | again.document_ids,
        uploaded_by=stored.uploaded_by | again.uploaded_by,
    )


def as_echo(support: Knowledge) -> Knowledge:
    """Support for other words corroborates an heir. It gives nobody but the subject sight of it."""
    own = support.said_by & {support.subject_id}
    echoed_by = support.echoed_by | (support.said_by - own)
    return replace(support, said_by=own, echoed_by=echoed_by, uploaded_by=frozenset())
