"""The kinds of record in an archive, with their fields, in the order in which they are inserted.

Changing a field makes a new version of the format, and the earlier ones must still import.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

PRODUCER_FIELDS = "provider model model_version prompt_version pipeline_version"
NO_TAGS = {"tags": "NULL", "metadata": "NULL"}

# By a field's suffix: the SQL that encodes its column for JSON, and the SQL that decodes it.
ENCODINGS = {
    "": ("{}", "{}"),
    "hex": ("encode({}, 'hex')", "decode(convert_from({}, 'UTF8'), 'hex')"),
    "text": ("{}::text", "({} #>> '{{}}')::json"),  # JSON whose exact text a hash covers
}


@dataclass(frozen=True)
class RecordKind:
    """One table's file in an archive: its fields, and the SQL that exports and imports it."""

    table: str
    order_by: str
    field_list: str  # each as `name` or `name:encoding`. Every record has account_id too.
    # SQL for the columns whose value on import is not simply the record's, by column name.
    import_values: Mapping[str, str] = field(default_factory=dict)
    # The fields that version 2 added, each with SQL for its value in a record of version 1.
    added_in_v2: Mapping[str, str] = field(default_factory=dict)
    # For each field whose column was renamed after the format was fixed, the column's name.
    renamed: Mapping[str, str] = field(default_factory=dict)
    since_version: int = 1  # of the format
    exported_if: str = "true"  # an SQL condition on a row
    imported_into: str = ""  # if `table` is a view

    @property
    def name(self) -> str:
        return self.table.partition(".")[2]

    @property
    def path(self) -> str:
        return f"records/{self.name}.jsonl"

    @cached_property
    def fields(self) -> dict[str, tuple[str, str]]:
        """Each field's name, with its SQL for encoding and for decoding."""
        parts = (
            each.partition(":")
            for each in ["account_id", *self.field_list.split(), *self.added_in_v2]
        )
        return {name: ENCODINGS[suffix] for name, _, suffix in parts}

    def column(self, field_name: str) -> str:
        return self.renamed.get(field_name, field_name)

    def for_version(self, version: int) -> "RecordKind":
        """This kind as an archive of that format version holds it."""
        if version > 1 or not self.added_in_v2:
            return self
        return replace(
            self, import_values={**self.import_values, **self.added_in_v2}, added_in_v2={}
        )

    @property
    def select_sql(self) -> str:
        columns = (f"{sql.format(self.column(n))} AS {n}" for n, (sql, _) in self.fields.items())
        return f"""SELECT {", ".join(columns)} FROM {self.table}
                   WHERE {self.exported_if} ORDER BY {self.order_by}"""

    @property
    def insert_sql(self) -> str:
        """Its parameter `page` is a JSON array of records."""
        source = f"json_populate_recordset(NULL::{self.table}, :page ::text::json) r"
        if self.renamed:
            source = f"""json_array_elements(:page ::text::json) element,
                         json_populate_record(NULL::{self.table}, element) r"""
        values = {self.column(n): sql.format(self._value(n)) for n, (_, sql) in self.fields.items()}
        values |= self.import_values
        return f"""INSERT INTO {self.imported_into or self.table} ({", ".join(values)})
                   SELECT {", ".join(values.values())} FROM {source}"""

    def _value(self, field_name: str) -> str:
        """SQL for a field of the record being inserted, as a value of its column's type."""
        if not (column := self.renamed.get(field_name)):
            return f"r.{field_name}"
        renamed_json = f"json_build_object('{column}', element -> '{field_name}')"
        return f"(json_populate_record(NULL::{self.table}, {renamed_json})).{column}"


ACCOUNT = RecordKind(
    "admin.accounts", "account_id", "name daily_tokens created_at", {"name": ":name"}
)
# Formats 1 and 2 do not hold an audit entry's change feed, so the import infers it from the action.
# Archives outlive releases: if an action is renamed, keep its old name here too.
FEED_BY_ACTION = """CASE
    WHEN r.action IN ('message.accepted', 'source.masked') THEN 'sources'
    WHEN r.action = 'version.settled' THEN 'versions'
    WHEN starts_with(r.action, 'knowledge.') THEN 'knowledge' END"""
AUDIT_ENTRIES = RecordKind(
    "ledger.audit_entries",
    "seq",
    "seq at actor action resource_id scope_id detail:text hash:hex",
    {"feed": FEED_BY_ACTION},
    imported_into="ledger.audit_rows",
)
AUDIT_HEAD = RecordKind("ledger.audit_heads", "account_id", "seq hash:hex")
MESSAGES = RecordKind(
    "ingest.messages",
    "id",
    """id scope_id session_id speaker_id role content salt:hex occurred_at utc_offset request_id
       request_hash:hex warning created_at extracted_at attempt_count refused gave_statements""",
    added_in_v2={"shared": "false", "with_peer_id": "NULL", **NO_TAGS, "purpose": "NULL"},
)
# A blob gets a new id on import, so deployments that share a bucket never delete each other's.
VERSIONS = RecordKind(
    "ingest.versions",
    "id",
    """id document_id number scope_id hash:hex size file_name uploader_id salt:hex occurred_at
       utc_offset created_at state attempt_count refused""",
    {
        "blob_id": f"""(SELECT id FROM document.blobs
                        WHERE hash = (SELECT {ENCODINGS["hex"][1].format("r.hash")}))"""
    },
    added_in_v2={**NO_TAGS, "restored_from": "NULL", "members": "NULL"},
)
RECEIPT_ITEMS = RecordKind(
    "governance.receipt_items", "erasure_id, id", "erasure_id id type erased start"
)
# The chunks of an erased, deleted or replaced version may not have been collected yet.
OF_CURRENT_VERSION = "version_id IN (SELECT id FROM ingest.versions WHERE state = 'current')"

RECORD_KINDS = (
    ACCOUNT,
    AUDIT_ENTRIES,
    AUDIT_HEAD,
    RecordKind("ingest.scopes", "id", "id path member_keys", added_in_v2={"shared": "NULL"}),
    RecordKind("ingest.peers", "id", "id key name kind"),
    RecordKind(
        "ingest.sessions",
        "id",
        "id scope_id key",
        added_in_v2={"owner_key": "''", "is_group": "false"},
    ),
    RecordKind("ingest.participants", "session_id, peer_id", "session_id peer_id scope_id"),
    MESSAGES,
    RecordKind(
        "ingest.documents",
        "id",
        "id scope_id key",
        added_in_v2={"owner_id": "NULL", "container_id": "NULL"},
    ),
    VERSIONS,
    # Provenance and masks are offsets into this text, which another parser would not reproduce.
    RecordKind(
        "document.parses",
        "version_id",
        "version_id chunks sections unread_pages digest:hex error_class",
        since_version=2,
        exported_if=OF_CURRENT_VERSION,
    ),
    RecordKind(
        "document.chunks",
        "version_id, position",
        "id version_id position section start page heading text ocr",
        since_version=2,
        exported_if=OF_CURRENT_VERSION,
    ),
    RecordKind(
        "document.connectors",
        "id",
        """id name kind location scope_id scope_path access_key_ref secret_key_ref region
           interval_seconds paused due_at synced_at last_error_class listing cursor partial""",
        {"paused": "true"},
        added_in_v2={**NO_TAGS, "options": "NULL"},
    ),
    RecordKind(
        "document.connector_files",
        "connector_id, path",
        "connector_id path fingerprint listing error_class",
        added_in_v2={"version_id": "NULL", "memo": "NULL"},
    ),
    RecordKind(
        "governance.rules",
        "id",
        """id version scope_id scope_path target sensitivity gate_a minimum_evidence gate_b
           minimum_corroboration revalidate_days expire_days auto_supersede actor created_at
           retired_at""",
    ),
    RecordKind("governance.automatic_consent", "account_id", ""),
    RecordKind(
        "governance.knowledge",
        "id",
        """id identity:hex scope_id subject_id statement kind relevant_from relevant_until
           utc_offset target sensitivity state created_at evidence confidence said_at last_said_at
           said_by echoed_by document_ids uploaded_by corroboration revision approved_target
           consents withdrawn_consents deferred_until revalidate_after expires_at shared_in
           replaced_by succession follow_up outdated_by outdated_at changed_at examined gist:hex
           set_key:hex derivation in_doubt is_input has_rivals""",
        added_in_v2={
            "owner_id": "NULL",
            "mask_reason": "NULL",
            "support": "'unchecked'",
            "update_cue": "NULL",
            "note_by": "NULL",
            "forgotten_at": "NULL",
            "split_from": "NULL",
        },
        renamed={"gist": "dedup_key"},
    ),
    RecordKind(
        "governance.provenance",
        "knowledge_id, observation_id",
        f"""knowledge_id observation_id document_id span_start span_end basis {PRODUCER_FIELDS}
            created_at withdrawn_at""",
    ),
    RecordKind("governance.inputs", "knowledge_id, input_id", "knowledge_id input_id"),
    RecordKind(
        "governance.edges",
        "from_id, to_id, relation",
        f"from_id to_id relation {PRODUCER_FIELDS} created_at dismissed_at",
    ),
    RecordKind(
        "governance.watermarks", "scope_id", "scope_id changed_at knowledge_id is_partial passed_at"
    ),
    RecordKind(
        "governance.decisions",
        "knowledge_id, id",
        "knowledge_id id gate verdict reason target rule_id actor note revision at",
        imported_into="governance.decision_rows",
    ),
    RecordKind(
        "governance.lifecycle_events",
        "knowledge_id, id",
        "knowledge_id id from_state to_state cause revision decision_id at",
        imported_into="governance.state_changes",
    ),
    RecordKind(
        "governance.questions",
        "id",
        """id knowledge_id subject_id about_state outcome times_asked asked_at asked_in answer_id
           created_at""",
    ),
    RecordKind(
        "governance.masks",
        "observation_id, span_start, span_end, in_heading, knowledge_id",
        "observation_id span_start span_end indexed",
        added_in_v2={
            "knowledge_id": f"'{UUID(int=0)}'",
            "reason": "'redacted'",
            "in_heading": "false",
            "lifted": "false",
        },
    ),
    RecordKind(
        "governance.stale_spans",
        "version_id, knowledge_id",
        "version_id knowledge_id span_start span_end",
        since_version=2,
    ),
    RecordKind(
        "governance.erasures",
        "id",
        "id of_type of_id actor counts requested_at completed_at",
        added_in_v2={"reference": "NULL"},
    ),
    RECEIPT_ITEMS,
    RecordKind("ingest.source_keys", "account_id", "key:hex"),
    RecordKind("ingest.erased_sources", "observation_id, hash", "hash:hex observation_id"),
)
