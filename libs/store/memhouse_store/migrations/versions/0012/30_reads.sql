-- Adds `support` and notes' authors to what reads select from, and leaves a forgotten statement out
-- of every record. PostgreSQL expands `*` when a view or a function is created, so each is created
-- again.

-- `state` follows the dates at once. The sweeps only record what has happened.
CREATE OR REPLACE VIEW governance.published_knowledge AS
SELECT k.id, k.scope_id, k.subject_id, k.statement, k.kind, k.relevant_from, k.relevant_until,
       k.utc_offset, k.target, k.sensitivity, k.created_at, k.evidence, k.confidence,
       k.said_at, k.said_by, k.document_ids, k.uploaded_by, k.corroboration, k.revision,
       k.approved_target, k.consents, k.deferred_until, k.revalidate_after, k.expires_at,
       k.shared_in, k.replaced_by, k.last_said_at, k.outdated_by, k.outdated_at, k.derivation,
       k.succession, k.has_rivals,
       CASE WHEN k.state IN ('active', 'needs_revalidation') AND k.expires_at <= now()
                THEN 'expired'
            WHEN k.state = 'active' AND k.revalidate_after <= now() THEN 'needs_revalidation'
            ELSE k.state END AS state,
       (k.state = 'contested' OR (k.state IN ('provisional', 'held') AND k.approved_target IS NULL)
        OR (k.state IN ('active', 'needs_revalidation') AND k.subject_id IS NULL
            AND (k.owner_id IS NULL OR k.target <> 'peer')
            AND k.revalidate_after <= now() AND coalesce(k.expires_at > now(), true))
       ) IS TRUE AS awaits_review,
       (k.state IN ('held', 'active', 'needs_revalidation') AND k.subject_id IS NOT NULL
        AND (k.sensitivity IN ('personal', 'restricted') OR k.owner_id IS NOT NULL)
        AND coalesce(k.approved_target, k.target)
            <> ALL (k.consents || k.withdrawn_consents || ARRAY['peer'])
       ) AS awaits_consent,
       (SELECT key FROM ingest.published_peers WHERE id = k.subject_id) AS subject_key,
       ARRAY(SELECT observation_id FROM governance.provenance
             WHERE knowledge_id = k.id AND document_id IS NULL
               -- The turns that are only its context stay within their conversation.
               AND (span_start IS NOT NULL OR (k.owner_id IS NOT NULL AND k.target = 'peer'))
             ORDER BY span_start IS NULL, observation_id) AS source_message_ids,
       k.owner_id,
       k.target <> 'peer' OR (k.owner_id IS NULL AND k.sensitivity IN ('public', 'internal'))
           AS is_shared,  -- with every reader, once it is placed
       -- A shared document may happen to name an end user. Unless they have a sign-in, only they
       -- and its uploader are told their key. Null: whoever sees the statement is.
       CASE WHEN k.said_by = '{}' AND k.subject_id IS NOT NULL
                 AND k.state NOT IN ('provisional', 'held', 'contested')
                 AND (SELECT true FROM admin.people WHERE id = k.subject_id) IS NULL
            THEN k.uploaded_by || k.subject_id END AS key_shown_to,
       k.support, k.forgotten_at, k.note_by,
       CASE WHEN k.note_by IS NOT NULL
            THEN (SELECT key FROM ingest.published_peers WHERE id = k.said_by[1]) END AS author_key
FROM governance.knowledge k;

-- An audience is some Peers, or one group's session, or null for every reader.
CREATE OR REPLACE VIEW governance.addressed_knowledge AS
SELECT id, scope_id, subject_id, statement, kind, relevant_from, relevant_until, utc_offset, target,
       sensitivity, created_at, evidence, confidence, said_at, said_by, document_ids, uploaded_by,
       corroboration, revision, approved_target, consents, deferred_until, revalidate_after,
       expires_at, shared_in, replaced_by, last_said_at, outdated_by, outdated_at, derivation,
       succession, has_rivals, state, awaits_review, awaits_consent, subject_key,
       source_message_ids, owner_id, is_shared, key_shown_to, CASE
    WHEN state = 'provisional'
        THEN said_by || uploaded_by || CASE WHEN document_ids <> '{}' THEN subject_id END
    WHEN state NOT IN ('active', 'needs_revalidation', 'expired') AND outdated_at IS NULL THEN '{}'
    WHEN is_shared THEN NULL
    WHEN sensitivity IN ('personal', 'restricted') THEN said_by || uploaded_by || subject_id
    ELSE ARRAY[owner_id] END AS audience,
    support, forgotten_at, note_by, author_key
FROM governance.published_knowledge;

-- A group's members are looked up within the query, because a call of `ingest.takes_part` for each
-- row would cost more than all the rest.
CREATE OR REPLACE FUNCTION governance.knowledge_for(
    reader uuid, scopes uuid[], as_of timestamptz
) RETURNS SETOF governance.addressed_knowledge LANGUAGE sql STABLE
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
          ELSE k.audience = ARRAY[k.owner_id] AND (
              SELECT true FROM ingest.published_participants p
              WHERE p.session_id = k.owner_id AND p.peer_id = reader LIMIT 1) IS TRUE
      END
      AND (as_of IS NULL OR (coalesce(k.relevant_from, k.said_at) <= as_of
                             AND as_of <= coalesce(k.relevant_until, 'infinity')
                             AND NOT (k.has_rivals AND governance.had_given_way(
                                 k.id, coalesce(k.relevant_from, k.said_at),
                                 k.outdated_at IS NOT NULL, as_of))));
END;

-- What search withholds: for curators, and for a person as their own record. Provisional
-- hearsay is in that record only `in_person`: when they are signed in, or are being asked about it.
CREATE OR REPLACE FUNCTION governance.withheld_knowledge_for(
    reader uuid, scopes uuid[], curated uuid[], in_person boolean
) RETURNS SETOF governance.addressed_knowledge LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM governance.addressed_knowledge k
    WHERE k.scope_id = ANY (scopes) AND k.forgotten_at IS NULL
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
