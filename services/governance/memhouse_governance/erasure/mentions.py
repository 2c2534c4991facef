"""Finds the messages, documents, statements and notes that name a person."""

import re
import unicodedata
from typing import NamedTuple
from uuid import UUID

from memhouse_store.combining_marks import limit_combining_marks_sql
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

# Only a script with spaces has word boundaries.
_LETTER = "[0-9A-Za-z\u00c0-\u024f\u0370-\u052f]"
MIN_KEY_CHARS = 3


class Mention(NamedTuple):
    """A message, a document or a statement that names a person."""

    id: UUID
    type: str
    start: int | None  # where a message first names them


class _Person(NamedTuple):
    key: str
    name: str | None


SELECT_PERSON = Query(_Person, "SELECT key, name FROM ingest.published_peers WHERE id = :id")
_CONTENT = f"""CASE WHEN octet_length(content) = length(content) THEN content
                    ELSE normalize({limit_combining_marks_sql("content")}) END COLLATE pg_c_utf8"""
SELECT_MENTIONS = Query(
    Mention,
    f"""
    SELECT id, 'message' AS type,
           regexp_instr({_CONTENT}, :pattern, 1, 1, 0, 'i') - 1 AS start
    FROM ingest.published_messages
    WHERE purpose IS NULL AND speaker_id IS DISTINCT FROM :id AND {_CONTENT} ~* :pattern
    UNION ALL
    SELECT DISTINCT document_id, 'document', NULL::integer FROM ingest.published_versions v
    WHERE uploader_id IS DISTINCT FROM :id AND (
        file_name COLLATE pg_c_utf8 ~* :pattern OR EXISTS (
            SELECT FROM document.published_chunks
            WHERE version_id = v.id AND normalize(text) COLLATE pg_c_utf8 ~* :pattern))
    UNION ALL
    SELECT id, 'knowledge', NULL FROM governance.knowledge k
    WHERE subject_id IS DISTINCT FROM :id AND normalize(statement) COLLATE pg_c_utf8 ~* :pattern
      -- A statement opens with its subject's own name, which is no mention of a namesake.
      AND NOT EXISTS (
          SELECT FROM ingest.published_peers p, substr(statement, length(p.name) + 1) AS rest
          WHERE p.id = k.subject_id AND starts_with(statement, p.name) AND rest !~ '^{_LETTER}'
            AND normalize(rest) COLLATE pg_c_utf8 !~* :pattern)
""",
)
DELETE_NOTES = Statement("""
    UPDATE governance.decision_rows SET note = NULL
    WHERE note IS NOT NULL AND normalize(note) COLLATE pg_c_utf8 ~* :pattern
""")
DELETE_REFERENCES = Statement("""
    UPDATE governance.erasures SET reference = NULL
    WHERE normalize(reference) COLLATE pg_c_utf8 ~* :pattern
""")
MATCHES = Statement("SELECT WHERE normalize(:text) COLLATE pg_c_utf8 ~* :pattern")

Mentions = dict[UUID, Mention]


async def _name_pattern(uow: UnitOfWork, person_id: UUID, *, parts_too: bool) -> str | None:
    """A regex for their key or name. `parts_too` adds each word but an initial or a "van"."""
    if (person := await uow.row(SELECT_PERSON, id=person_id)) is None:
        return None
    key, name = person.key, person.name or ""
    parts = [part for part in name.split() if len(part.strip(".")) > 1 and not part.islower()]
    forms = {name, *(parts if parts_too else ()), key * (len(key) >= MIN_KEY_CHARS)} - {""}
    alternatives = "|".join(re.escape(unicodedata.normalize("NFC", form)) for form in sorted(forms))
    return f"(?<!{_LETTER})(?:{alternatives})s?(?!{_LETTER})" if forms else None


async def find_mentions(uow: UnitOfWork, person_id: UUID) -> Mentions:
    """This scans all of the Account's text."""
    pattern = await _name_pattern(uow, person_id, parts_too=True)
    rows = await uow.rows(SELECT_MENTIONS, id=person_id, pattern=pattern) if pattern else ()
    return {row.id: row for row in rows}


async def drop_notes_naming(uow: UnitOfWork, person_id: UUID) -> None:
    """Delete the curators' notes, and the references of earlier erasures, that name the person."""
    pattern = await _name_pattern(uow, person_id, parts_too=False)
    await uow.execute(DELETE_NOTES, pattern=pattern)
    await uow.execute(DELETE_REFERENCES, pattern=pattern)


async def names_person(uow: UnitOfWork, text: str, person_id: UUID) -> bool:
    """Whether the text has their key or their whole name."""
    pattern = await _name_pattern(uow, person_id, parts_too=False)
    return await uow.exists(MATCHES, text=text, pattern=pattern)
