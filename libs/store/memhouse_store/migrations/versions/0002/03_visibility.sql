-- Who sees what. Every read selects from these functions, which PostgreSQL inlines into the query.
-- `scopes` are those that the caller may read for this reader. `as_of` is valid time, or null.
--
-- Where a thing was said decides who may read it. A sensitivity label can only narrow that.

DROP FUNCTION governance.knowledge_for, governance.withheld_knowledge_for, ingest.messages_for,
              document.chunks_for;
DROP VIEW governance.addressed_knowledge, ingest.masked_messages, document.current_chunks,
          document.masked_chunks;
DROP FUNCTION governance.masked;

-- An audience is some Peers, or one group's session, or null for every reader.
CREATE VIEW governance.addressed_knowledge AS
SELECT *, CASE
    WHEN state = 'provisional'
        THEN said_by || uploaded_by || CASE WHEN document_ids <> '{}' THEN subject_id END
    WHEN state NOT IN ('active', 'needs_revalidation', 'expired') AND outdated_at IS NULL THEN '{}'
    WHEN is_shared THEN NULL
    WHEN sensitivity IN ('personal', 'restricted') THEN said_by || uploaded_by || subject_id
    ELSE ARRAY[owner_id] END AS audience
FROM governance.published_knowledge;
GRANT SELECT ON governance.addressed_knowledge
    TO memhouse_document, memhouse_extraction, memhouse_governance, memhouse_ingest,
       memhouse_projection;

-- The costs keep these from being inlined, so that only a row that needs them pays for them.
CREATE FUNCTION ingest.takes_part(person uuid, session uuid) RETURNS boolean
LANGUAGE sql STABLE COST 1000
RETURN EXISTS (SELECT FROM ingest.published_participants
               WHERE session_id = session AND peer_id = person);

-- Whether a text has a person's name, or its first word, as it is spelt.
CREATE FUNCTION ingest.is_named_in(person uuid, words text) RETURNS boolean
LANGUAGE sql STABLE COST 1000
RETURN EXISTS (
    SELECT FROM ingest.published_peers, unnest(ARRAY[name, split_part(name, ' ', 1)]) AS form
    WHERE id = person AND length(form) > 1 AND words COLLATE pg_c_utf8 ~ concat(
        '(?<![0-9A-Za-z\u00c0-\u052f])', regexp_replace(form, '([!-/:-@\[-`{-~])', '\\\1', 'g'),
        '(?![0-9A-Za-z\u00c0-\u052f])'));
GRANT EXECUTE ON FUNCTION ingest.takes_part, ingest.is_named_in TO memhouse_service;
GRANT SELECT ON ingest.published_participants TO memhouse_document, memhouse_ingest;

CREATE FUNCTION governance.knowledge_for(reader uuid, scopes uuid[], as_of timestamptz)
RETURNS SETOF governance.addressed_knowledge LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM governance.addressed_knowledge k
    WHERE (k.scope_id = ANY (scopes) OR k.shared_in = ANY (scopes))
      AND CASE
          -- At account level it is shown at the root too, but never outside a private scope.
          WHEN k.scope_id <> ALL (scopes)
               AND (k.target <> 'account' OR ingest.is_private(k.scope_id)) THEN false
          WHEN k.state IN ('expired', 'superseded')
               AND (as_of < least(k.expires_at, k.outdated_at)) IS NOT TRUE THEN false
          WHEN k.audience IS NULL OR reader = ANY (k.audience) THEN true
          -- What is left is a group's, or somebody else's.
          WHEN k.owner_id = ANY (k.said_by || k.uploaded_by) THEN false
          ELSE k.audience = ARRAY[k.owner_id] AND ingest.takes_part(reader, k.owner_id)
      END
      AND (as_of IS NULL OR (coalesce(k.relevant_from, k.said_at) <= as_of
                             AND as_of <= coalesce(k.relevant_until, 'infinity')
                             AND NOT (k.has_rivals AND governance.had_given_way(
                                 k.id, coalesce(k.relevant_from, k.said_at),
                                 k.outdated_at IS NOT NULL, as_of))));
END;

CREATE FUNCTION governance.was_curated(knowledge uuid) RETURNS boolean
LANGUAGE sql STABLE COST 1000
RETURN EXISTS (SELECT FROM governance.decisions
               WHERE knowledge_id = knowledge AND reason = 'curator');
GRANT EXECUTE ON FUNCTION governance.was_curated TO memhouse_governance;

-- What search withholds: for curators, and for a person as their own record. Provisional
-- hearsay is in that record only `in_person`: when they are signed in, or are being asked about it.
CREATE FUNCTION governance.withheld_knowledge_for(
    reader uuid, scopes uuid[], curated uuid[], in_person boolean
) RETURNS SETOF governance.addressed_knowledge LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM governance.addressed_knowledge k
    WHERE k.scope_id = ANY (scopes)
      AND (k.state NOT IN ('active', 'needs_revalidation') OR k.awaits_review
           OR k.consents <> '{}' OR (k.has_rivals AND governance.in_dispute(k.id)))
      AND (k.scope_id = ANY (curated) AND CASE
               WHEN k.state = 'redacted' THEN false
               WHEN k.is_shared THEN true
               -- Of what is somebody's own, a curator sees only what awaits them, what its subject
               -- has consented to have promoted, and what a curator has ended.
               WHEN k.derivation IS NOT NULL THEN k.awaits_review AND k.evidence = 'direct'
               WHEN k.awaits_review THEN true
               WHEN k.state IN ('active', 'needs_revalidation')
                   THEN k.consents <> '{}' OR governance.in_dispute(k.id, k.subject_id)
               WHEN k.state = 'rejected' THEN governance.was_curated(k.id)
               ELSE k.succession IN ('edited', 'merged') END
           OR reader = k.owner_id
           OR (k.subject_id IS NULL AND k.said_by = ARRAY[reader] AND k.corroboration = 1)
           OR (reader = k.subject_id AND (in_person OR k.state <> 'provisional'))
           -- A shared claim about somebody who was absent stays in their record once contested.
           OR (in_person AND k.state = 'contested' AND k.subject_id IS NULL AND k.is_shared
               AND (k.owner_id IS NULL OR k.approved_target IS NOT NULL)
               AND ingest.is_named_in(reader, k.statement)));
END;

-- `words` start at `start` in their observation. Masking keeps every offset. A curator who is to
-- judge a statement is shown its words with only the redactions masked.
CREATE FUNCTION governance.masked(
    words text, observation uuid, start bigint, only_redactions boolean DEFAULT false
) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    mask record;
BEGIN
    FOR mask IN
        SELECT greatest(span_start - start, 0)::integer AS low,
               least(span_end - start, length(words))::integer AS high
        FROM governance.published_masks
        WHERE observation_id = observation AND span_end > start
          AND span_start < start + length(words) AND NOT in_heading
          AND (reason = 'redacted' OR NOT only_redactions)
    LOOP
        words := overlay(words PLACING repeat('█', mask.high - mask.low) FROM mask.low + 1);
    END LOOP;
    RETURN words;
END $$;

CREATE VIEW ingest.masked_messages AS
SELECT id, scope_id, session_id, speaker_id, role, occurred_at, utc_offset, gave_statements,
       CASE WHEN EXISTS (SELECT FROM governance.published_masks WHERE observation_id = id)
            THEN governance.masked(content, id, 0) ELSE content END AS content
FROM ingest.published_messages;

CREATE VIEW document.masked_chunks AS
SELECT id, version_id, position, start, page,
       CASE WHEN (SELECT true FROM governance.published_masks
                  WHERE observation_id = version_id AND span_start = start::integer AND in_heading
                  LIMIT 1)
            THEN repeat('█', length(heading)) ELSE heading END AS heading,
       CASE WHEN EXISTS (SELECT FROM governance.published_masks WHERE observation_id = version_id)
            THEN governance.masked(text, version_id, start) ELSE text END AS text
FROM document.published_chunks;

CREATE FUNCTION ingest.messages_for(reader uuid, scopes uuid[], as_of timestamptz)
RETURNS SETOF ingest.masked_messages LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM ingest.masked_messages m
    WHERE m.scope_id = ANY (scopes)
      AND EXISTS (SELECT FROM ingest.published_participants p
                  WHERE p.session_id = m.session_id AND p.peer_id = reader)
      AND (as_of IS NULL OR m.occurred_at <= as_of);
END;

CREATE FUNCTION ingest.documents_for(reader uuid, scopes uuid[])
RETURNS SETOF ingest.published_documents LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM ingest.published_documents d
    WHERE d.scope_id = ANY (scopes) AND (d.owner_id IS NULL OR d.owner_id = reader);
END;
GRANT EXECUTE ON FUNCTION ingest.documents_for
    TO memhouse_document, memhouse_governance, memhouse_ingest;
GRANT SELECT ON ingest.published_documents TO memhouse_ingest;

CREATE VIEW document.current_chunks AS
SELECT c.id, v.scope_id, v.document_id, c.version_id, c.start, c.page, c.heading, c.text,
       v.occurred_at, v.utc_offset,
       (SELECT owner_id FROM ingest.documents WHERE id = v.document_id) AS owner_id
FROM document.masked_chunks c JOIN ingest.published_versions v ON v.id = c.version_id
WHERE v.state = 'current';

CREATE FUNCTION document.chunks_for(reader uuid, scopes uuid[], as_of timestamptz)
RETURNS SETOF document.current_chunks LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM document.current_chunks c
    WHERE c.scope_id = ANY (scopes) AND coalesce(c.owner_id, reader) IS NOT DISTINCT FROM reader
      AND (as_of IS NULL OR c.occurred_at <= as_of);
END;

GRANT EXECUTE ON FUNCTION governance.knowledge_for
    TO memhouse_document, memhouse_governance, memhouse_ingest, memhouse_projection;
GRANT EXECUTE ON FUNCTION governance.withheld_knowledge_for TO memhouse_governance;
GRANT SELECT ON ingest.masked_messages, document.masked_chunks, document.current_chunks
    TO memhouse_governance, memhouse_projection;
GRANT EXECUTE ON FUNCTION governance.masked, ingest.messages_for, document.chunks_for
    TO memhouse_governance, memhouse_projection;
GRANT SELECT ON ingest.masked_messages TO memhouse_extraction;
GRANT EXECUTE ON FUNCTION governance.masked TO memhouse_extraction;
