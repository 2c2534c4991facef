"""What the client's calls return. Generated from the protos by `make protos`."""

import dataclasses
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class IngestResponse:
    """Confirms that a message is stored. Its facts are extracted afterwards."""

    message_id: str
    """Empty if the message was skipped."""
    status: Literal['accepted', 'unchanged', 'skipped']
    warnings: list[str]
    """Reasons why no facts about the speaker can be extracted from this turn. Usually empty."""


@dataclass(frozen=True)
class IngestBatchResponse:
    """Confirms that every message of a batch is stored."""

    message_ids: list[str]
    """In the order of the request. A message with nothing to store has an empty id."""
    warnings: list[str]
    """The distinct warnings of all the messages."""
    skipped_count: int
    """With skip_stored: how many messages had been stored before, including those erased since."""
    differing_positions: list[int]
    """With skip_stored: the zero-based positions of messages that differ from the stored ones."""


@dataclass(frozen=True)
class Knowledge:
    """One immutable statement, with its sources."""

    id: str
    statement: str
    subject_key: str | None
    """The person that it is about. None when it is about a thing, or somebody who was not in the
    conversation. Also None for other readers if only documents name a person who has no sign-in."""
    scope_path: str
    state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    kind: Literal['fact', 'preference', 'relation', 'skill', 'plan', 'event', 'instruction']
    evidence: Literal['direct', 'indirect']
    confidence: float
    sensitivity: Literal['public', 'internal', 'personal', 'restricted']
    target: Literal['peer', 'scope', 'account']
    relevant_from: str | None
    """The start of its valid time, if the source gives one: ISO 8601 in the speaker's own
    offset."""
    relevant_until: str | None
    corroboration: int
    """The number of independent sources."""
    source_message_ids: list[str]
    """The messages that support it, then, unless it is shared, those cited only as context."""
    created_at: str
    source_document_ids: list[str]
    """The documents whose current versions support it."""
    revalidate_after: str | None
    """After this time its state becomes needs_revalidation."""
    expires_at: str | None
    """After this time no read returns it, except with an earlier as_of."""
    revision: int
    """Increases with every decision on it and every change of state."""
    awaits: list[Literal['review', 'consent']]
    approved_target: Literal['peer', 'scope', 'account'] | None
    """The level that a curator has approved it for."""
    last_said_at: str
    """When it was last said, in the offset of its first speaker."""
    derivation: Literal['aggregate', 'deduction'] | None
    """None for a statement that was extracted, and not derived from other statements."""
    outdated_at: str | None
    """If a later statement superseded it: an as_of before this time still finds it."""
    shared: bool
    """Whether every reader of its scope sees it while it is active. If not, it is private to its
    conversation or its uploader."""
    tags: list[str]
    """Those of its supporting sources, except any that are private to somebody else."""
    metadata: dict[str, str | int | float | bool]
    """From the same sources. Where two differ on a key, the later one's value."""
    support: Literal['verbatim', 'verified', 'given', 'unchecked']
    """How it is known to follow from its source. An aggregate has the weakest of its inputs'."""
    note_by: Literal['person', 'agent', 'assistant'] | None
    """None unless it is a note, which was stored as given and not extracted."""
    author_key: str | None
    """Whose note it is: the person, the agent, or the person whose assistant wrote it."""


@dataclass(frozen=True)
class GetIngestStatusResponse:
    """The status of a message's extraction, and the knowledge extracted from it."""

    message_id: str
    status: Literal['pending', 'completed', 'repairable', 'terminal']
    attempt_count: int
    last_error_class: str | None
    refused: dict[str, int]
    """The number of candidates that the validator refused, by reason."""
    knowledge: list[Knowledge]
    """The statements that the message supports and the reader may see."""
    tags: list[str]
    """This and the next are empty unless the message is in the reader's own conversation."""
    metadata: dict[str, str | int | float | bool]
    forgotten: list[str]
    """The ids of the statements that were forgotten because the message asked for that. Empty
    unless the reader is its speaker."""


@dataclass(frozen=True)
class Peer:
    """A person or an agent, identified by a key that the caller chooses."""

    peer_key: str
    name: str | None
    kind: Literal['person', 'agent']


@dataclass(frozen=True)
class Scope:
    """A path such as /support/emea, under which messages, documents and knowledge are stored."""

    scope_path: str
    private: bool
    member_keys: list[str]
    shared: bool
    """Whether it, or a scope above it, is declared shared."""
    private_ancestors: list[str]
    """The private scopes above it, nearest first. A reader must be a member of each of them too."""


@dataclass(frozen=True)
class ErasedItem:
    """The type and the id of an erased item."""

    type: Literal['person', 'session', 'message', 'document', 'version', 'blob', 'knowledge']
    id: str


@dataclass(frozen=True)
class ErasureCounts:
    """How many items of each kind an erasure deletes, and how many related ones it keeps."""

    people: int
    sessions: int
    messages: int
    documents: int
    versions: int
    blobs: int
    """Stored files that no other version refers to. Reported only to admins."""
    knowledge: int
    knowledge_kept: int
    """Statements that lose a source, and stay because they have another."""
    mentions: int
    """Other people's messages and documents that name the person. They are kept. This count and the
    next are reported only to admins."""
    knowledge_mentions: int
    """Statements that name the person, and stay because they have another subject, or the scope."""
    keys: int
    """API keys whose own Peer is the person."""
    documents_deleted: int
    """Documents that lose their current version to the person's erasure, and are left as
    deleted."""
    containers_kept: int
    """ZIP files and emails that stay, and whose stored file holds an erased document. Nobody can
    download them any more. Erase them too to delete those bytes."""


@dataclass(frozen=True)
class Erasure:
    """The summary of an erasure in a list."""

    id: str
    status: Literal['preview', 'pending', 'completed', 'repairable']
    of: ErasedItem
    """The item whose erasure was requested."""
    actor: str
    """Who did it, spelt as in the audit chain."""
    requested_at: str
    completed_at: str | None
    counts: ErasureCounts
    actor_key: str | None
    """The key of the person who did it. None for an API key, and once that person is erased."""
    actor_name: str | None
    """That person's name, or the API key's."""
    reference: str | None
    """None if none was given, or if it named a person who was erased later."""


@dataclass(frozen=True)
class Grant:
    """An allow or a deny on a scope and its descendants. Any deny wins."""

    scope_path: str
    role: Literal['reader', 'member', 'curator', 'admin'] | None
    """The role that it allows. A deny has no role: it removes all access."""
    deny: bool


@dataclass(frozen=True)
class Key:
    """An API key, without its secret."""

    id: str
    name: str
    peer_key: str | None
    pinned: bool
    grants: list[Grant]
    created_at: str
    revoked_at: str | None
    version: str
    """An opaque value that changes with its name, its Peer, its pin and its grants."""


@dataclass(frozen=True)
class CreateKeyResponse:
    """A new API key. Its secret, `api_key`, is never shown again."""

    key_id: str
    api_key: str = dataclasses.field(repr=False)


@dataclass(frozen=True)
class RotateKeyResponse:
    """The replacement for an API key. Its secret, `api_key`, is never shown again."""

    key_id: str
    api_key: str = dataclasses.field(repr=False)


@dataclass(frozen=True)
class SignInResponse:
    """A signed-in person's token, which is used like a key until it expires."""

    token: str = dataclasses.field(repr=False)
    expires_at: str


@dataclass(frozen=True)
class Person:
    """A person who can sign in."""

    peer_key: str
    name: str | None
    grants: list[Grant]
    created_at: str
    version: str
    """An opaque value that changes with their grants."""


@dataclass(frozen=True)
class GetSelfResponse:
    """The signed-in person, and what they may do."""

    person: Person
    account: str
    """The Account's name."""
    permissions: list[Literal['read', 'ingest', 'inspect', 'administer', 'operate', 'provision', 'extract', 'index', 'reconcile', 'process', 'sync', 'collect', 'sign_in', 'self', 'curate', 'govern', 'sweep', 'follow_up', 'purge', 'receipt', 'rebuild', 'dream', 'export', 'import', 'verify', 'deliver']]
    """What their grants let them do in at least one scope."""


@dataclass(frozen=True)
class Session:
    """One conversation. Its session_id, scope_path and group together name it for ListMessages."""

    session_id: str
    scope_path: str
    group: bool
    """Whether it is a group conversation, and not the reader's own."""
    message_count: int
    """This and the next two cover all of its messages, whatever the filter."""
    first_message_at: str
    last_message_at: str


@dataclass(frozen=True)
class Message:
    """One stored turn of a conversation."""

    message_id: str
    role: Literal['user', 'assistant', 'system', 'tool']
    content: str
    """The words of a forgotten or withheld statement are masked."""
    peer_key: str | None
    """This and the next are its speaker's. None for a reply that no agent is recorded as having
    sent."""
    peer_name: str | None
    occurred_at: str
    """In the speaker's own offset."""
    tags: list[str]
    metadata: dict[str, str | int | float | bool]


@dataclass(frozen=True)
class Highlight:
    """A stretch of a result's `text` that matches a word of the query, in code points."""

    start: int
    end: int


@dataclass(frozen=True)
class Candidate:
    """One search result: a statement, a message or a chunk of a document."""

    type: Literal['knowledge', 'message', 'chunk']
    id: str
    text: str
    score: float
    """Between 0 and 1, and comparable only within one response."""
    source_message_ids: list[str]
    """The messages that it came from. For a message, its own id."""
    scope_path: str
    peer_key: str | None
    """A message's speaker, or the subject of knowledge."""
    said_at: str
    """When it was first said, in the speaker's own offset."""
    state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted'] | None
    """None except for knowledge."""
    source_document_ids: list[str]
    """The documents that it came from. For a chunk, its own document."""
    document_key: str | None
    """This and the next two locate a chunk: its document's key, its page or slide, and its
    headings."""
    page: int | None
    heading: str | None
    ocr: bool
    """Whether it is a chunk that OCR read from a picture, which may have misread it."""
    last_said_at: str | None
    """When knowledge was last said."""
    contradicted_by: list[str]
    """The ids of later statements that contradict it or, for a message, its facts. Only those that
    the reader may see are listed."""
    contradicts: list[str]
    """Like contradicted_by, but the ids of earlier statements."""
    role: Literal['user', 'assistant', 'system', 'tool'] | None
    """A message's role. None for anything else."""
    start: int | None
    """This and the next are the offsets of the passage in its message, in code points."""
    end: int | None
    tags: list[str]
    """This and the next are a message's own, or those that a statement or a chunk inherits."""
    metadata: dict[str, str | int | float | bool]
    support: Literal['verbatim', 'verified', 'given', 'unchecked'] | None
    """How knowledge is known to follow from its source. None for anything else."""
    note_by: Literal['person', 'agent', 'assistant'] | None
    """None unless it is a note, which was stored as given and not extracted."""
    author_key: str | None
    """Whose note it is: the person, the agent, or the person whose assistant wrote it."""
    peer_name: str | None
    """The name of a message's speaker, if they have one."""
    highlights: list[Highlight]
    """In order. Empty unless `highlight` was set, and for a result that matches only by meaning."""


@dataclass(frozen=True)
class SearchResponse:
    """The results of a search."""

    candidates: list[Candidate]
    """Best first."""
    warnings: list[str]
    """Set when results may be incomplete: the embedder failed, or vectors are still being
    computed."""
    truncated: bool
    """Whether results were cut or left out to fit budget_chars."""


@dataclass(frozen=True)
class CardEntry:
    """One statement or message on a card."""

    type: Literal['knowledge', 'message', 'chunk']
    """Knowledge, or in a session's card a message."""
    id: str
    text: str
    """A message's text may be truncated."""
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
    """The ids of later statements that contradict it. Only those that the reader may see are
    listed."""
    contradicts: list[str]
    """Like contradicted_by, but the ids of earlier statements."""
    role: Literal['user', 'assistant', 'system', 'tool'] | None
    """A message's role. None for anything else."""
    start: int | None
    """This and the next are the offsets of the passage in its message, in code points."""
    end: int | None
    document_key: str | None
    """This and the next locate a chunk: its document's key, and its page or slide."""
    page: int | None
    ocr: bool
    """Whether it is a chunk that OCR read from a picture, which may have misread it."""
    tags: list[str]
    """This and the next are a message's own, or those that a statement or a chunk inherits."""
    metadata: dict[str, str | int | float | bool]
    support: Literal['verbatim', 'verified', 'given', 'unchecked'] | None
    """How knowledge is known to follow from its source. None for anything else."""
    note_by: Literal['person', 'agent', 'assistant'] | None
    """None unless it is a note, which was stored as given and not extracted."""
    author_key: str | None
    """Whose note it is: the person, the agent, or the person whose assistant wrote it."""


@dataclass(frozen=True)
class Card:
    """One section of a context, such as the reader's profile or a session's summary."""

    type: Literal['profile', 'session', 'scope', 'groups', 'instructions', 'relevant', 'documents', 'notes']
    key: str
    """The reader's key, the session's id, or the scope's path."""
    title: str
    entries: list[CardEntry]
    """The entries that fit in the context's `text`. One that is on several cards is written
    once."""


@dataclass(frozen=True)
class GetContextResponse:
    """What an agent should know about a reader, as cards and as text for a prompt."""

    cards: list[Card]
    text: str
    truncated: bool
    """Whether anything was left out to fit budget_chars."""
    warnings: list[str]
    """Set when the context may be incomplete, as for a search."""


@dataclass(frozen=True)
class AnswerSentence:
    """One sentence of a generated answer."""

    text: str
    citation_indexes: list[int]
    """The positions in `citations`, from 0, of what supports it."""


@dataclass(frozen=True)
class AskResponse:
    """The answer to a question, or word that memory does not hold one."""

    answered: bool
    """False if no answer was found. `answer` then says so, and there are no citations."""
    answer: str
    citations: list[Candidate]
    """The statements, passages and chunks that the answer rests on, as a search returns them."""
    mode: Literal['generated', 'extractive']
    sentences: list[AnswerSentence]
    """A generated answer, sentence by sentence."""
    related: list[Candidate]
    """With no model and no answer: the nearest matches, which do not seem to answer the
    question."""
    warnings: list[str]
    """A search's warnings, and one if the verifier had sentences left out."""
    truncated: bool
    """Whether anything was cut or left out to fit budget_chars."""


@dataclass(frozen=True)
class Span:
    """A span's offsets in its message or its version's text, in code points."""

    start: int
    end: int


@dataclass(frozen=True)
class Producer:
    """The model, the prompt and the pipeline that produced a proposal."""

    provider: str
    model: str
    model_version: str
    prompt_version: str
    pipeline_version: str


@dataclass(frozen=True)
class Source:
    """A message or a document version that a statement cites."""

    message_id: str | None
    """Either this is set, or the next two are."""
    document_id: str | None
    version_id: str | None
    basis: Literal['extracted', 'merged', 'confirmed', 'repeated', 'derived', 'forgotten']
    span: Span | None
    """None when the source is only context, or the reader may not read it."""
    withdrawn: bool
    """Its version was superseded or deleted, so it no longer counts."""
    producer: Producer | None
    """None for a confirmation, a note or a correction."""
    words: str | None
    """The text of the span. This and what follows are None unless the reader may read the
    source."""
    said_at: str | None
    speaker_key: str | None
    document_key: str | None
    page: int | None
    before: str | None
    """Up to 300 characters on each side of the words. None for a curator who may see the words only
    because the statement awaits their review."""
    after: str | None
    tags: list[str]
    """This and the next are empty unless the statement inherits them for this reader."""
    metadata: dict[str, str | int | float | bool]
    only_context: bool
    """It does not itself support the statement. Such a source is listed only for those who may read
    it."""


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
    """Days after a statement is placed until it needs revalidation. None means never."""
    expire_days: int | None
    """Days after a statement is placed until it expires. None means never."""
    actor: str
    created_at: str
    retired_at: str | None
    """None while it is in force."""
    auto_supersede: bool
    """Whether a person's earlier statement is superseded without review if dream-time finds that
    they have contradicted it."""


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
    """Who did it, spelt as in the audit chain."""
    actor_key: str | None
    """The person's key, if the actor is a person."""
    note: str | None
    """Shown only to its author and to curators."""
    created_at: str


@dataclass(frozen=True)
class LifecycleEvent:
    """One change of a statement's state."""

    from_state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    to_state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    cause: str
    """"decision", or what else moved it, such as "date" or "support_withdrawn"."""
    decision_id: str | None
    created_at: str


@dataclass(frozen=True)
class Edge:
    """A relation that dream-time found between two statements. A contradiction has no direction."""

    from_id: str
    to_id: str
    relation: Literal['supports', 'contradicts']
    other_statement: str
    """The text of the statement at the edge's other end."""
    producer: Producer
    created_at: str
    dismissed_at: str | None
    """Set once a curator has decided that both statements are true."""


@dataclass(frozen=True)
class Explanation:
    """Why a statement is believed: its sources, the decisions on it, and its history."""

    knowledge: Knowledge
    sources: list[Source]
    """At most 100: supporting sources before those that are only context, and oldest first."""
    source_count: int
    """How many sources would be listed without that limit."""
    decisions: list[Decision]
    history: list[LifecycleEvent]
    replaces: list[str]
    """The statements that were edited, corrected or merged into this one."""
    replaced_by: str | None
    consents: list[Literal['peer', 'scope', 'account']]
    """The levels for which its subject currently consents."""
    edges: list[Edge]
    """The edges to statements that the reader may see: at most 100, newest first."""
    input_ids: list[str]
    """The statements that an aggregate or a deduction was derived from."""
    outdated_by: str | None
    """The later statement that superseded it."""


@dataclass(frozen=True)
class Question:
    """A validation question, which asks a person whether a statement about them is true."""

    id: str
    text: str
    """The question, ready to be asked verbatim."""
    knowledge: Knowledge
    """The statement to validate. Its state says why it is asked about."""


@dataclass(frozen=True)
class AnswerQuestionResponse:
    """How the person's answer was understood, and its effect on the statement."""

    answer: Literal['confirmed', 'denied', 'unclear']
    state: Literal['proposed', 'active', 'provisional', 'held', 'rejected', 'needs_revalidation', 'contested', 'superseded', 'expired', 'stale', 'redacted', 'retracted']
    """The statement's state after the answer."""


@dataclass(frozen=True)
class EraseResponse:
    """Confirms an erasure or, for a preview, counts what it would delete."""

    erasure_id: str | None
    """None for a preview."""
    status: Literal['preview', 'pending', 'completed', 'repairable']
    counts: ErasureCounts
    receipt_token: str | None = dataclasses.field(repr=False)
    """For a person who has erased themselves: a credential that reads this receipt for 30 days."""
    peer_name: str | None
    """In the preview of a person's erasure: their name, if they have one."""


@dataclass(frozen=True)
class Mention:
    """A message, a document or a statement that names an erased person, and where to find it."""

    type: Literal['person', 'session', 'message', 'document', 'version', 'blob', 'knowledge']
    id: str
    scope_path: str
    """Empty in a private scope of which the caller is not a member. Only type and id are then
    set."""
    session_id: str | None
    speaker_key: str | None
    document_key: str | None
    words: str | None
    """A statement, or 300 characters of a message around the name. None unless asked for, and for a
    statement that is redacted or whose supporting words are masked."""


@dataclass(frozen=True)
class Receipt:
    """What an erasure deleted, and the mentions of the erased person that remain."""

    counts: ErasureCounts
    erased: list[ErasedItem]
    mentions: list[Mention]
    """Returned only to admins. Mentions that have since been erased are left out."""


@dataclass(frozen=True)
class GetErasureResponse:
    """The status of an erasure, and one page of its receipt."""

    erasure_id: str
    status: Literal['preview', 'pending', 'completed', 'repairable']
    receipt: Receipt
    next_page_token: str
    requested_at: str
    completed_at: str | None
    last_error_class: str | None
    of: ErasedItem
    """This and the rest are as in a list of erasures."""
    actor: str
    actor_key: str | None
    actor_name: str | None
    reference: str | None


@dataclass(frozen=True)
class SharingCounts:
    """How many scopes and statements a change of sharing affects."""

    scopes: int
    """The scope, and the descendants that inherit its setting."""
    knowledge: int
    """With include_past: the active statements that become shared, or private again."""
    knowledge_kept: int
    """With include_past: the statements that are unchanged. Sharing leaves personal and restricted
    ones private, and unsharing leaves those that a curator has approved shared."""


@dataclass(frozen=True)
class ForgetResponse:
    """Confirms that what the Peer said of a statement is forgotten."""

    kept_for_others: bool
    """Other people or a shared document also support the statement, so it stays on those
    sources."""


@dataclass(frozen=True)
class HistoryEntry:
    """A statement, and one period in which it held or was believed."""

    knowledge: Knowledge
    valid_from: str
    """From its own dates, or else when it was said."""
    valid_until: str | None
    """From its own dates, or when it was replaced or expired. None if there is no such time."""
    ending: Literal['replaced', 'corrected', 'edited', 'merged', 'expired', 'withdrawn'] | None
    """None if it has not ended."""
    ended_at: str | None
    """When its ending was recorded. None too if the statement has come back since."""
    successor_id: str | None
    """The statement that took its place, if that is in this history."""
    sources: list[Source]
    """Its first 20 sources."""


@dataclass(frozen=True)
class Webhook:
    """An endpoint to which the Account's events are posted."""

    id: str
    url: str
    event_types: list[str]
    state: Literal['active', 'paused', 'disabled']
    created_at: str
    last_delivered_at: str | None
    failing_since: str | None
    """Since when every request has failed. None after a success, as are the next two."""
    last_error_class: str | None
    last_status_code: int | None
    """The HTTP status of the latest failure, if the endpoint answered."""
    pending_count: int
    """The deliveries that have not been tried yet."""
    retrying_count: int
    """Those that have failed, and will be tried again."""
    failed_count: int
    """Those that were given up."""
    old_secret_expires_at: str | None
    """Until when requests are also signed with the secret from before the last rotation."""


@dataclass(frozen=True)
class CreateWebhookResponse:
    """A new webhook, and its secret."""

    webhook: Webhook
    secret: str = dataclasses.field(repr=False)
    """Starts with whsec_. It is not shown again."""


@dataclass(frozen=True)
class RotateWebhookSecretResponse:
    """A webhook, and its new secret."""

    webhook: Webhook
    secret: str = dataclasses.field(repr=False)
    """Starts with whsec_. It is not shown again."""


@dataclass(frozen=True)
class WebhookDelivery:
    """One event for one webhook, and how its latest try ended."""

    id: str
    """The webhook-id header of each of its requests."""
    event_type: str
    payload: str
    """The request's body, which is JSON."""
    status: Literal['pending', 'retrying', 'delivered', 'failed']
    attempt_count: int
    last_error_class: str | None
    last_status_code: int | None
    """None if the endpoint did not answer."""
    created_at: str
    last_attempt_at: str | None
    next_attempt_at: str | None
    """The earliest time of its next try."""


@dataclass(frozen=True)
class UploadDocumentResponse:
    """Confirms that a file is stored. It is parsed and extracted afterwards."""

    document_id: str
    version_id: str
    status: Literal['accepted', 'unchanged', 'skipped']
    shared: bool
    """False if the document is private to its uploader."""
    replaced_peer_key: str | None
    """Set if it replaces a version that another Peer uploaded: that Peer's key."""


@dataclass(frozen=True)
class UnreadPage:
    """A page of a PDF or an image, some or all of whose text is missing."""

    page: int
    reason: str
    """low_confidence, no_text, time_limit, unreadable_font, damaged or ocr_failed."""
    detail: str
    """The reason, in one sentence."""


@dataclass(frozen=True)
class Version:
    """One immutable upload of a document."""

    id: str
    number: int
    """Versions are numbered from 1."""
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted']
    size: int
    sha256: str
    """In hex."""
    created_at: str
    file_name: str
    """The name under which it was uploaded, and is downloaded."""
    uploader_peer_key: str | None
    """None if a connector stored it."""
    uploader_name: str | None
    restored_from: int | None
    """If it was restored, the number of the version that it repeats."""
    download_refusal: str | None
    """With `check_downloads`: why the reader cannot download it, in a sentence. None if they
    can."""


@dataclass(frozen=True)
class Member:
    """A file inside a ZIP file or an email. Unless it was skipped, it is a document of its own."""

    key: str | None
    """Its container's key, a slash, and its path there. None if it was erased."""
    document_id: str | None
    """None if it was skipped."""
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted'] | None
    """None if it was skipped."""
    skipped: str | None
    """Why it is no document: too_large, too_many, too_deep, encrypted, corrupt, unsupported, empty,
    inline_image, key_taken or erased."""
    error: str | None
    """One sentence on why it was skipped, or cannot be read."""


@dataclass(frozen=True)
class GetDocumentResponse:
    """A document's processing status, its versions, and the knowledge extracted from it."""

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
    unread_pages: list[UnreadPage]
    """The newest version's pages that were not read in full. A completed version can have some."""
    current_version_id: str | None
    """The version that search returns. An older version stays current until a newer one
    completes."""
    versions: list[Version]
    """The latest 100, newest first."""
    knowledge: list[Knowledge]
    """The first 1,000 statements that the current version supports and the reader may see."""
    shared: bool
    """False if the document is private to its uploader."""
    tags: list[str]
    """This and the next are the newest version's. They are empty if the reader may not read it."""
    metadata: dict[str, str | int | float | bool]
    members: list[Member]
    """The files in a ZIP file or an email, at any depth. Its status is pending while one of them
    is."""
    container_id: str | None
    """The ZIP file or email that this document came out of."""


@dataclass(frozen=True)
class Document:
    """The summary of a document in a list."""

    id: str
    key: str
    scope_path: str
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted']
    """The status of the newest version."""
    last_error_class: str | None
    size: int
    updated_at: str
    shared: bool
    """False if the document is private to its uploader."""
    tags: list[str]
    """This and the next are the newest version's."""
    metadata: dict[str, str | int | float | bool]
    container_id: str | None
    """The ZIP file or email that this document came out of."""


@dataclass(frozen=True)
class DeleteDocumentResponse:
    """Confirms that a document is deleted."""

    document_id: str
    status: Literal['pending', 'completed', 'repairable', 'terminal', 'superseded', 'deleted']
    retracted_count: int
    """The number of statements that lost their last support."""


@dataclass(frozen=True)
class Chunk:
    """One passage of a document's text."""

    id: str
    """The id that a search gives it."""
    text: str
    """The words of a withheld statement are masked, here and in `heading`."""
    page: int | None
    """Its page or slide."""
    heading: str | None
    ocr: bool
    """Whether OCR read it from a picture, and so may have misread it."""
