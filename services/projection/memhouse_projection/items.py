"""The kinds of item that are indexed, and how each is read."""

from dataclasses import dataclass

KEYWORDS = "keywords"  # an index's name. Any other is an embedder's identity.


@dataclass(frozen=True, slots=True)
class ItemType:
    name: str
    arrival: str  # the action in `ledger.arrivals` that brings one
    stored: str  # the view of them all, which only the refresh reads
    visible: str  # those that a reader may see
    text: str
    said_at: str
    peer_key: str = "NULL"
    state: str = "NULL"
    source_message_ids: str = "'{}'::uuid[]"
    source_document_ids: str = "'{}'::uuid[]"
    document_key: str = "NULL"
    page: str = "NULL::integer"
    heading: str = "NULL"


MESSAGE = ItemType(
    name="message",
    arrival="message.accepted",
    stored="ingest.masked_messages",
    visible="ingest.messages_for(:reader, :scopes, :as_of)",
    text="content",
    peer_key="(SELECT key FROM ingest.published_peers p WHERE p.id = speaker_id)",
    said_at="occurred_at",
    source_message_ids="ARRAY[id]",
)
KNOWLEDGE = ItemType(
    name="knowledge",
    arrival="knowledge.proposed",
    stored="governance.published_knowledge",
    visible="governance.knowledge_for(:reader, :scopes, :as_of)",
    text="statement",
    peer_key="subject_key",
    said_at="said_at",
    state="state",
    source_message_ids="source_message_ids",
    source_document_ids="document_ids",
)
CHUNK = ItemType(
    name="chunk",
    arrival="version.settled",
    stored="document.masked_chunks",
    visible="document.chunks_for(:scopes, :as_of)",
    text="text",
    said_at="occurred_at",
    source_document_ids="ARRAY[document_id]",
    document_key="(SELECT key FROM ingest.published_documents d WHERE d.id = document_id)",
    page="page",
    heading="heading",
)
ITEM_TYPES = (KNOWLEDGE, MESSAGE, CHUNK)
