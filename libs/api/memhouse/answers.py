"""What the client's calls return. Generated from the protos by `make protos`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class IngestResponse:
    message_id: str
    status: Literal['accepted', 'unchanged']
    warnings: list[str]
    """Why the turn cannot give facts about its speaker, if it cannot."""


@dataclass(frozen=True)
class IngestBatchResponse:
    message_ids: list[str]
    """In the order of the request."""
    warnings: list[str]
    """Each warning that any of the messages has."""
    skipped_count: int
    """With skip_stored: how many had been stored before, the erased among them."""
    differing_positions: list[int]
    """With skip_stored: the places, from 0, of those whose body is not the stored one."""


@dataclass(frozen=True)
class Knowledge:
    """One immutable statement, with its sources."""
    id: str
    statement: str
    subject_key: str | None
    """The person that it is about. None when it is about a thing, or somebody who was absent. Also
    None for other readers if only documents name a person who has no sign-in."""
    scope_path: str
    state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    kind: Literal['fact', 'preference', 'relation', 'skill', 'plan', 'event']
    evidence: Literal['direct', 'indirect']
    confidence: float
    sensitivity: Literal['public', 'internal', 'personal', 'restricted']
    target: Literal['peer', 'scope', 'account']
    relevant_from: str | None
    """When it holds, as far as the source says: ISO 8601 in the speaker's own offset."""
    relevant_until: str | None
    corroboration: int
    """The number of independent sources."""
    source_message_ids: list[str]
    """The messages that support it, then those cited only as context."""
    created_at: str
    source_document_ids: list[str]
    """The documents whose current versions support it."""
    revalidate_after: str | None
    """From then on it is marked as needs_revalidation."""
    expires_at: str | None
    """From then on no read returns it, except with an earlier as_of."""
    revision: int
    """Rises whenever it is decided or changes state."""
    awaits: list[Literal['review', 'consent']]
    approved_target: Literal['peer', 'scope', 'account'] | None
    """The level that a curator has cleared it for."""
    last_said_at: str
    """When it was last said, in the offset of its first speaker."""
    derivation: Literal['aggregate', 'deduction'] | None
    """None for what was extracted."""
    outdated_at: str | None
    """If a later statement superseded it: an as_of before this time still finds it."""
    shared: bool
    """Whether every reader of its scope sees it while it is active. If not, it stays in its
    conversation or with its uploader."""


@dataclass(frozen=True)
class GetIngestStatusResponse:
    message_id: str
    status: Literal['pending', 'completed', 'repairable', 'terminal']
    attempt_count: int
    last_error_class: str | None
    refused: dict[str, int]
    """The number of candidates that the validator refused, by reason."""
    knowledge: list[Knowledge]
    """What the message supports and the reader may see."""


@dataclass(frozen=True)
class Candidate:
    type: Literal['knowledge', 'message', 'chunk']
    id: str
    text: str
    score: float
    """Between 0 and 1, and comparable only within one answer."""
    source_message_ids: list[str]
    """A message's is its own id."""
    scope_path: str
    peer_key: str | None
    """A message's speaker, or the subject of knowledge."""
    said_at: str
    """When it was first said, in the speaker's own offset."""
    state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted'] | None
    """None except for knowledge."""
    source_document_ids: list[str]
    """A chunk's is its own document."""
    document_key: str | None
    """Where a chunk stands: its document's key, its page or slide, and the headings above it."""
    page: int | None
    heading: str | None
    last_said_at: str | None
    """When knowledge was last said."""
    contradicted_by: list[str]
    """The ids of statements that contradict it, or a message's facts, and were said later. The
    reader may see them."""
    contradicts: list[str]
    """The same, of those said earlier."""


@dataclass(frozen=True)
class SearchResponse:
    candidates: list[Candidate]
    """Best first."""
    warnings: list[str]
    """Says so when the embedder failed, or its vectors are still being made."""


@dataclass(frozen=True)
class CardEntry:
    type: Literal['knowledge', 'message', 'chunk']
    """Knowledge, or in a session's card a message."""
    id: str
    text: str
    """A message's may be cut short."""
    peer_key: str | None
    """A message's speaker, or the subject of knowledge."""
    said_at: str
    """When it was first said, in the speaker's own offset."""
    relevant_from: str | None
    relevant_until: str | None
    state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted'] | None
    """None except for knowledge."""
    source_message_ids: list[str]
    source_document_ids: list[str]
    last_said_at: str | None
    """When knowledge was last said."""
    contradicted_by: list[str]
    """The ids of statements that contradict it and were said later. The reader may see them."""
    contradicts: list[str]
    """The same, of those said earlier."""


@dataclass(frozen=True)
class Card:
    type: Literal['profile', 'session', 'scope', 'groups']
    key: str
    """The reader's key, the session's id, or the scope's path."""
    title: str
    entries: list[CardEntry]
    """Those that `text` has room for. An entry may be on several cards, and is written once."""


@dataclass(frozen=True)
class GetContextResponse:
    cards: list[Card]
    text: str
    truncated: bool
    """Whether the budget left anything out."""


@dataclass(frozen=True)
class Span:
    """A span's offsets in its message or its version's text, in code points."""
    start: int
    end: int


@dataclass(frozen=True)
class Producer:
    """What made a proposal."""
    provider: str
    model: str
    model_version: str
    prompt_version: str
    pipeline_version: str


@dataclass(frozen=True)
class Source:
    message_id: str | None
    """Either this is set, or the next two are."""
    document_id: str | None
    version_id: str | None
    basis: Literal['extracted', 'merged', 'confirmed', 'repeated', 'derived']
    span: Span | None
    """None when the source is only context."""
    withdrawn: bool
    """Its version was superseded or deleted, so it no longer counts."""
    producer: Producer | None
    """None for a confirmation."""
    words: str | None
    """The text of the span. This and what follows are None unless the reader may read the
    source."""
    said_at: str | None
    speaker_key: str | None
    document_key: str | None
    page: int | None
    before: str | None
    """Up to 300 characters on each side of the words. None for a curator who is shown the words
    only because the statement waits for them."""
    after: str | None


@dataclass(frozen=True)
class Rule:
    """One version of the gate rule for a scope, a target and a sensitivity."""
    id: str
    version: int
    scope_path: str | None
    """None for the Account's own rule, and where the reader may not read the scope."""
    target: Literal['peer', 'scope', 'account']
    sensitivity: Literal['public', 'internal', 'personal', 'restricted']
    gate_a: Literal['auto_keep', 'auto_reject', 'review']
    minimum_evidence: Literal['direct', 'indirect']
    gate_b: Literal['auto_place', 'review']
    minimum_corroboration: int
    revalidate_days: int | None
    """Days from a statement's placing until it needs revalidation. None is never."""
    expire_days: int | None
    """Days from a statement's placing until it expires. None is never."""
    actor: str
    created_at: str
    retired_at: str | None
    """None while it is in force."""
    auto_supersede: bool
    """Whether a person's later words supersede their own earlier ones without review."""


@dataclass(frozen=True)
class Decision:
    """What a gate, a curator or the subject decided."""
    id: str
    gate: str | None
    """"a" or "b". None for a decision that is at neither gate, such as consent."""
    verdict: str
    reason: str
    target: Literal['peer', 'scope', 'account']
    """The level that it concerns."""
    rule: Rule | None
    """The rule as it was then. None when a person decided, or no rule was written."""
    actor: str
    """As the audit chain names them."""
    actor_key: str | None
    """The person's key, if the actor is a person."""
    note: str | None
    """Shown only to its author and to curators."""
    created_at: str


@dataclass(frozen=True)
class LifecycleEvent:
    from_state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    to_state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    cause: str
    """"decision", or what else moved it, such as "date" or "support_withdrawn"."""
    decision_id: str | None
    created_at: str


@dataclass(frozen=True)
class Edge:
    """What dream-time found between two statements. A contradiction has no direction."""
    from_id: str
    to_id: str
    relation: Literal['supports', 'contradicts']
    other_statement: str
    """The words of the end that is not being explained."""
    producer: Producer
    created_at: str
    dismissed_at: str | None
    """Set once a curator has found that both sides hold."""


@dataclass(frozen=True)
class Explanation:
    knowledge: Knowledge
    sources: list[Source]
    """Support before context, oldest first, and at most 100."""
    source_count: int
    """How many sources it has in all."""
    decisions: list[Decision]
    history: list[LifecycleEvent]
    replaces: list[str]
    """The statements that were edited or merged into this one."""
    replaced_by: str | None
    consents: list[Literal['peer', 'scope', 'account']]
    """The levels for which its subject's consent stands."""
    edges: list[Edge]
    """Those whose other end the reader may see, newest first, and at most 100."""
    input_ids: list[str]
    """The statements that an aggregate or a deduction rests on."""
    outdated_by: str | None
    """The later statement that superseded it."""


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    """A question that can be put as it stands."""
    knowledge: Knowledge
    """Its state says why it is asked."""


@dataclass(frozen=True)
class AnswerQuestionResponse:
    answer: Literal['confirmed', 'denied', 'unclear']
    state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    """The statement's, after the answer."""


@dataclass(frozen=True)
class ErasureCounts:
    people: int
    sessions: int
    messages: int
    documents: int
    versions: int
    blobs: int
    """Those that no other version names. Only an admin is told."""
    knowledge: int
    knowledge_kept: int
    """Statements that lose a source, and stay because they have another."""
    mentions: int
    """Other people's messages and documents that name the person. They stay. Only an admin is told
    this count and the next."""
    knowledge_mentions: int
    """Statements that name the person, and stay because they have another subject, or the scope."""
    keys: int
    """API keys whose own Peer is the person."""
    documents_deleted: int
    """Documents that lose their current version to the person's erasure, and are left as
    deleted."""


@dataclass(frozen=True)
class EraseResponse:
    erasure_id: str | None
    """None for a preview."""
    status: Literal['preview', 'pending', 'completed', 'repairable']
    counts: ErasureCounts
    receipt_token: str | None
    """For a person who has erased themselves: a credential that reads this receipt for 30 days."""


@dataclass(frozen=True)
class ErasedItem:
    type: Literal['person', 'session', 'message', 'document', 'version', 'blob', 'knowledge']
    id: str


@dataclass(frozen=True)
class Mention:
    """A message, a document or a statement that names an erased person, and where to find it."""
    type: Literal['person', 'session', 'message', 'document', 'version', 'blob', 'knowledge']
    id: str
    scope_path: str
    """Empty in a private scope of which the caller is no member. Only type and id are then set."""
    session_id: str | None
    speaker_key: str | None
    document_key: str | None
    words: str | None
    """A statement, or 300 characters of a message around the name. None unless asked for, and for a
    statement that is redacted or whose supporting words are masked."""


@dataclass(frozen=True)
class Receipt:
    counts: ErasureCounts
    erased: list[ErasedItem]
    mentions: list[Mention]
    """For admins only, and without those that have since been erased too."""


@dataclass(frozen=True)
class GetErasureResponse:
    erasure_id: str
    status: Literal['preview', 'pending', 'completed', 'repairable']
    receipt: Receipt
    next_page_token: str
    requested_at: str
    completed_at: str | None
    last_error_class: str | None


@dataclass(frozen=True)
class SharingCounts:
    scopes: int
    """The scope, and those below it that follow it."""
    knowledge: int
    """With include_past: the active statements that are shared, or return to their
    conversations."""
    knowledge_kept: int
    """With include_past: those that stay as they are. Sharing leaves personal and restricted ones
    private, and unsharing leaves what a curator has approved."""


@dataclass(frozen=True)
class UploadDocumentResponse:
    document_id: str
    version_id: str
    status: Literal['accepted', 'unchanged']
    shared: bool
    """False if it is its uploader's alone."""


@dataclass(frozen=True)
class Version:
    id: str
    number: int
    """From 1."""
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted']
    size: int
    sha256: str
    """In hex."""
    created_at: str


@dataclass(frozen=True)
class GetDocumentResponse:
    document_id: str
    key: str | None
    """None if the reader may not read the document."""
    scope_path: str
    version_id: str
    """The newest version, which the fields down to `chunk_count` describe."""
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted']
    attempt_count: int
    last_error_class: str | None
    error: str | None
    """One sentence on why the file cannot be read."""
    refused: dict[str, int]
    """The number of candidates that the validator refused, by reason."""
    chunk_count: int
    current_version_id: str | None
    """The version that search shows. An older one stays so until a newer one completes."""
    versions: list[Version]
    """The latest 100, newest first."""
    knowledge: list[Knowledge]
    """The first 1,000 statements that the current version supports and the reader may see."""
    shared: bool
    """False if it is its uploader's alone."""


@dataclass(frozen=True)
class Document:
    id: str
    key: str
    scope_path: str
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted']
    """Of the newest version."""
    last_error_class: str | None
    size: int
    updated_at: str
    shared: bool
    """False if it is its uploader's alone."""


@dataclass(frozen=True)
class DeleteDocumentResponse:
    document_id: str
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted']
    retracted_count: int
    """The number of statements that lost their last support."""
