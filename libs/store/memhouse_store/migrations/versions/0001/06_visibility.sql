-- Who sees what. Every read selects from these functions, which PostgreSQL inlines into the query.
-- `scopes` are those that the caller may read for this reader. `as_of` is valid time, or null.

CREATE FUNCTION ingest.is_private(scope uuid) RETURNS boolean LANGUAGE sql STABLE COST 1000
RETURN EXISTS (
    SELECT FROM ingest.published_scopes own, ingest.published_scopes above
    WHERE own.id = scope AND above.member_keys IS NOT NULL
      AND starts_with(own.path || '/', rtrim(above.path, '/') || '/'));

-- A statement's audience is the readers that it is for, or null if it is for all of them.
CREATE VIEW governance.addressed_knowledge AS
SELECT *, CASE
    WHEN state = 'provisional'
        THEN said_by || uploaded_by || CASE WHEN document_ids <> '{}' THEN subject_id END
    WHEN state NOT IN ('active', 'needs_revalidation', 'expired') AND outdated_at IS NULL THEN '{}'
    WHEN sensitivity IN ('personal', 'restricted') AND target = 'peer' THEN said_by || subject_id
    END AS audience
FROM governance.published_knowledge;
GRANT SELECT ON governance.addressed_knowledge
    TO memhouse_document, memhouse_extraction, memhouse_governance, memhouse_ingest,
       memhouse_projection;

CREATE VIEW governance.sayings AS
SELECT knowledge_id, coalesce(
    (SELECT occurred_at FROM ingest.messages WHERE id = observation_id),
    (SELECT occurred_at FROM ingest.versions WHERE id = observation_id)) AS said_at
FROM governance.published_support;
GRANT SELECT ON governance.sayings
    TO memhouse_document, memhouse_governance, memhouse_ingest, memhouse_projection;

CREATE FUNCTION governance.last_said_by(knowledge uuid, since timestamptz, as_of timestamptz)
RETURNS timestamptz LANGUAGE sql STABLE
RETURN (SELECT greatest(since, max(said_at)) FROM governance.sayings
        WHERE knowledge_id = knowledge AND said_at <= as_of);

-- Of two rivals of which one has been superseded, the one last said by then held then. So any
-- number of moves away and home again needs no record but the sources.
CREATE FUNCTION governance.had_given_way(
    knowledge uuid, since timestamptz, is_outdated boolean, as_of timestamptz
) RETURNS boolean LANGUAGE sql STABLE COST 1000
RETURN EXISTS (
    SELECT FROM governance.rivals WHERE knowledge_id = knowledge AND holds_from <= as_of
       AND coalesce(as_of < outdated_at, is_outdated AND is_placed)
       AND governance.last_said_by(knowledge, since, as_of)
           < governance.last_said_by(rival_id, holds_from, as_of));
GRANT EXECUTE ON FUNCTION governance.last_said_by, governance.had_given_way TO memhouse_service;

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
          ELSE k.audience IS NULL OR reader = ANY (k.audience)
      END
      AND (as_of IS NULL OR (coalesce(k.relevant_from, k.said_at) <= as_of
                             AND as_of <= coalesce(k.relevant_until, 'infinity')
                             AND NOT (k.has_rivals AND governance.had_given_way(
                                 k.id, coalesce(k.relevant_from, k.said_at),
                                 k.outdated_at IS NOT NULL, as_of))));
END;

-- Whether a placed statement has a placed rival. Both sides are then in review.
CREATE FUNCTION governance.in_dispute(knowledge uuid, rivals_subject uuid DEFAULT NULL)
RETURNS boolean LANGUAGE sql STABLE COST 1000
RETURN EXISTS (SELECT FROM governance.rivals WHERE knowledge_id = knowledge AND is_placed
               AND (rivals_subject IS NULL OR subject_id = rivals_subject));
GRANT EXECUTE ON FUNCTION governance.in_dispute TO memhouse_governance;

-- What search withholds: for curators, and for a subject as their own record. Provisional
-- hearsay is in that record only `in_person`: when they are signed in, or are being asked about it.
-- Consent to a wider level lets a curator see a personal statement, so as to promote it.
CREATE FUNCTION governance.withheld_knowledge_for(
    reader uuid, scopes uuid[], curated uuid[], in_person boolean
) RETURNS SETOF governance.addressed_knowledge LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM governance.addressed_knowledge k
    WHERE k.scope_id = ANY (scopes)
      AND (k.state NOT IN ('active', 'needs_revalidation') OR k.awaits_review
           OR k.consents <> '{}' OR (k.has_rivals AND governance.in_dispute(k.id)))
      AND (k.scope_id = ANY (curated)
           -- Neither a redaction nor dream-time shows a curator what was the subject's, short of
           -- two statements about them at odds, or a deduction that they have confirmed.
           AND (k.target = 'peer' AND k.sensitivity IN ('personal', 'restricted') AND CASE
               WHEN k.state = 'redacted' OR k.succession = 'consolidated' THEN true
               WHEN k.derivation IS NOT NULL THEN NOT (k.awaits_review AND k.evidence = 'direct')
               WHEN k.state IN ('active', 'needs_revalidation') AND k.consents = '{}'
                   THEN NOT (k.awaits_review OR governance.in_dispute(k.id, k.subject_id))
               ELSE k.outdated_at IS NOT NULL END) IS NOT TRUE
           OR (reader = k.subject_id AND (in_person OR k.state <> 'provisional')));
END;

-- `words` start at `start` in their observation. Masking keeps every offset.
CREATE FUNCTION governance.masked(words text, observation uuid, start bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    mask record;
BEGIN
    FOR mask IN
        SELECT greatest(span_start - start, 0)::integer AS low,
               least(span_end - start, length(words))::integer AS high
        FROM governance.published_masks
        WHERE observation_id = observation AND span_end > start
          AND span_start < start + length(words)
    LOOP
        words := overlay(words PLACING repeat('█', mask.high - mask.low) FROM mask.low + 1);
    END LOOP;
    RETURN words;
END $$;

CREATE VIEW ingest.masked_messages AS
SELECT id, scope_id, session_id, speaker_id, role, occurred_at, utc_offset, gave_statements,
       CASE WHEN id IN (SELECT observation_id FROM governance.published_masks)
            THEN governance.masked(content, id, 0) ELSE content END AS content
FROM ingest.published_messages;

CREATE VIEW document.masked_chunks AS
SELECT id, version_id, position, start, page, heading,
       CASE WHEN version_id IN (SELECT observation_id FROM governance.published_masks)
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

CREATE VIEW document.current_chunks AS
SELECT c.id, v.scope_id, v.document_id, c.version_id, c.start, c.page, c.heading, c.text,
       v.occurred_at, v.utc_offset
FROM document.masked_chunks c JOIN ingest.published_versions v ON v.id = c.version_id
WHERE v.state = 'current';

CREATE FUNCTION document.chunks_for(scopes uuid[], as_of timestamptz)
RETURNS SETOF document.current_chunks LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM document.current_chunks c
    WHERE c.scope_id = ANY (scopes) AND (as_of IS NULL OR c.occurred_at <= as_of);
END;

GRANT EXECUTE ON FUNCTION governance.knowledge_for, ingest.is_private
    TO memhouse_document, memhouse_governance, memhouse_ingest, memhouse_projection;
GRANT EXECUTE ON FUNCTION governance.withheld_knowledge_for TO memhouse_governance;
GRANT SELECT ON ingest.masked_messages, document.masked_chunks, document.current_chunks
    TO memhouse_governance, memhouse_projection;
GRANT EXECUTE ON FUNCTION governance.masked, ingest.messages_for, document.chunks_for
    TO memhouse_governance, memhouse_projection;
