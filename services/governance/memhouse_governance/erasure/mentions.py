"""Finds the messages, documents, statements and notes that name a person."""

import re
import unicodedata
from uuid import UUID

from sqlalchemy import text

from memhouse_store.combining_marks import limit_combining_marks_sql
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

# Only a script with spaces has word boundaries.
_LETTER = "[0-9A-Za-z\u00c0-\u024f\u0370-\u052f]"
SHORTEST_KEY = 3

PERSON = text("SELECT key, name FROM ingest.published_peers WHERE id = :id")
_CONTENT = f"""CASE WHEN octet_length(content) = length(content) THEN content
                    ELSE normalize({limit_combining_marks_sql("content")}) END COLLATE pg_c_utf8"""
NAMING = text(f"""
    SELECT id, 'message' AS type,
           regexp_instr({_CONTENT}, :pattern, 1, 1, 0, 'i') - 1 AS start
    FROM ingest.published_messages
    WHERE speaker_id IS DISTINCT FROM :id AND {_CONTENT} ~* :pattern
    UNION ALL
    SELECT DISTINCT document_id, 'document', NULL::integer FROM ingest.published_versions v
    WHERE uploader_id IS DISTINCT FROM :id AND (
        file_name COLLATE pg_c_utf8 ~* :pattern OR EXISTS (
            SELECT FROM document.published_chunks
            WHERE version_id = v.id AND normalize(text) COLLATE pg_c_utf8 ~* :pattern))
    UNION ALL
    SELECT id, 'knowledge', NULL FROM governance.knowledge
    WHERE subject_id IS DISTINCT FROM :id AND normalize(statement) COLLATE pg_c_utf8 ~* :pattern
""")
DROP_NOTES = text("""
    UPDATE governance.decisions SET note = NULL
    WHERE note IS NOT NULL AND normalize(note) COLLATE pg_c_utf8 ~* :pattern
""")

Mentions = dict[UUID, Row]  # each has an id, a type and, for a message, a start


async def _pattern(uow: UnitOfWork, person_id: UUID, *, parts_too: bool) -> str | None:
    """Their key or their whole name. A part is any of its words but an initial or a "van"."""
    if (person := await uow.row(PERSON, id=person_id)) is None:
        return None
    key, name = person.key, person.name or ""
    parts = [part for part in name.split() if len(part.strip(".")) > 1 and not part.islower()]
    forms = {name, *(parts if parts_too else ()), key * (len(key) >= SHORTEST_KEY)} - {""}
    spelt = "|".join(re.escape(unicodedata.normalize("NFC", form)) for form in sorted(forms))
    return f"(?<!{_LETTER})(?:{spelt})s?(?!{_LETTER})" if forms else None


async def mentions_of(uow: UnitOfWork, person_id: UUID) -> Mentions:
    """It reads all of the Account's text."""
    pattern = await _pattern(uow, person_id, parts_too=True)
    rows = await uow.rows(NAMING, id=person_id, pattern=pattern) if pattern else ()
    return {row.id: row for row in rows}


async def drop_notes_naming(uow: UnitOfWork, person_id: UUID) -> None:
    await uow.execute(DROP_NOTES, pattern=await _pattern(uow, person_id, parts_too=False))
