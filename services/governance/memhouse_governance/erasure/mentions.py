"""Finds the messages and documents that name a person."""

import re
import unicodedata
from uuid import UUID

from sqlalchemy import text

from memhouse_store.unit_of_work import UnitOfWork

# Only a script with spaces has word boundaries.
_LETTER = "[0-9A-Za-z\u00c0-\u024f\u0370-\u052f]"
SHORTEST_KEY = 3

PERSON = text("SELECT key, name FROM ingest.published_peers WHERE id = :id")
NAMING = text("""
    SELECT id, 'message' AS type FROM ingest.published_messages
    WHERE speaker_id IS DISTINCT FROM :id AND normalize(content) COLLATE pg_c_utf8 ~* :pattern
    UNION ALL
    SELECT DISTINCT document_id, 'document' FROM ingest.published_versions v
    WHERE uploader_id IS DISTINCT FROM :id AND (
        file_name COLLATE pg_c_utf8 ~* :pattern OR EXISTS (
            SELECT FROM document.published_chunks
            WHERE version_id = v.id AND normalize(text) COLLATE pg_c_utf8 ~* :pattern))
""")


def _pattern(key: str, name: str) -> str | None:
    """Their whole name, any part of it but an initial or a "van", or their key."""
    parts = [part for part in name.split() if len(part.strip(".")) > 1 and not part.islower()]
    forms = {name, *parts, key * (len(key) >= SHORTEST_KEY)} - {""}
    spelt = "|".join(re.escape(unicodedata.normalize("NFC", form)) for form in sorted(forms))
    return f"(?<!{_LETTER})(?:{spelt})s?(?!{_LETTER})" if forms else None


async def mentions_of(uow: UnitOfWork, person_id: UUID) -> dict[UUID, str]:
    """Return each one's type, by its id. It reads all of the Account's text."""
    person = await uow.row(PERSON, id=person_id)
    pattern = person and _pattern(person.key, person.name or "")
    rows = await uow.rows(NAMING, id=person_id, pattern=pattern) if pattern else ()
    return {row.id: row.type for row in rows}
