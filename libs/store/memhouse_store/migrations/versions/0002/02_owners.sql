-- Governance: whose each statement is, and masks that follow its state.

ALTER TABLE governance.knowledge
    -- The person, or the group's session, that it belongs to. Null if it is from a shared scope or
    -- a shared document. It is part of the identity, so no two owners ever have one row.
    ADD owner_id uuid,
    ADD mask_reason text CHECK (mask_reason IN ('redacted', 'secret', 'disputed'));
CREATE INDEX knowledge_masked ON governance.knowledge (owner_id) WHERE mask_reason IS NOT NULL;
GRANT UPDATE (owner_id, mask_reason) ON governance.knowledge TO memhouse_governance;

ALTER TABLE governance.masks
    ADD knowledge_id uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000',
    ADD reason text NOT NULL DEFAULT 'redacted',
    ADD in_heading boolean NOT NULL DEFAULT false,  -- of the chunk that starts at span_start
    ADD lifted boolean NOT NULL DEFAULT false,  -- it stays until its words are indexed again
    DROP CONSTRAINT masks_pkey,
    ADD PRIMARY KEY (observation_id, span_start, span_end, in_heading, knowledge_id, account_id);
CREATE INDEX masks_of_knowledge ON governance.masks (knowledge_id);

CREATE OR REPLACE VIEW governance.published_masks AS
SELECT observation_id, span_start, span_end, in_heading, reason FROM governance.masks
WHERE NOT lifted;
GRANT SELECT ON governance.published_masks TO memhouse_document, memhouse_extraction;

-- The sessions in which an assistant may repeat a masked statement: its owner's, and for a group's
-- or a shared one those of its speakers and its subject.
CREATE VIEW governance.echo_sessions AS
SELECT id AS knowledge_id, owner_id AS session_id FROM governance.knowledge
WHERE mask_reason IS NOT NULL
UNION ALL
SELECT k.id, p.session_id FROM governance.knowledge k
JOIN ingest.participants p ON p.peer_id = k.owner_id
WHERE k.mask_reason IS NOT NULL
  AND NOT (SELECT is_group FROM ingest.sessions WHERE id = p.session_id)
UNION ALL
SELECT k.id, p.session_id FROM governance.knowledge k
JOIN ingest.participants p ON p.peer_id = ANY (k.said_by || k.echoed_by || k.subject_id)
WHERE k.mask_reason IS NOT NULL AND k.owner_id IS NULL
UNION ALL
SELECT k.id, p.session_id FROM governance.knowledge k
JOIN ingest.participants member ON member.session_id = k.owner_id
JOIN ingest.participants p ON p.peer_id = member.peer_id
WHERE k.mask_reason IS NOT NULL AND member.peer_id = ANY (k.said_by || k.subject_id)
  AND NOT (SELECT is_group FROM ingest.sessions WHERE id = p.session_id);
GRANT SELECT ON governance.echo_sessions TO memhouse_governance;

-- Every standing contradiction, as each of its sides sees it. Reads mark those that a reader sees.
CREATE VIEW governance.contradictions AS
SELECT e.knowledge_id, e.created_at AS found_at, rival.*
FROM governance.edge_ends e, LATERAL (
    SELECT r.id AS rival_id, r.subject_id, r.last_said_at, r.outdated_at,
           coalesce(r.relevant_from, r.said_at) AS holds_from,
           (r.last_said_at, r.id) > (k.last_said_at, k.id) AS is_later,
           r.state IN ('active', 'needs_revalidation') AND coalesce(r.expires_at > now(), true)
               AS is_placed,
           r.owner_id IS NOT DISTINCT FROM k.owner_id AS has_same_owner
    FROM governance.knowledge k, governance.knowledge r
    WHERE k.id = e.knowledge_id AND r.id = e.other_id LIMIT 1) rival
WHERE e.relation = 'contradicts' AND e.dismissed_at IS NULL;
GRANT SELECT ON governance.contradictions TO memhouse_projection;

-- Only these lead to a review, a question or a supersession, so what one person says in private
-- never changes what others are shown.
CREATE OR REPLACE VIEW governance.rivals AS
SELECT knowledge_id, found_at, rival_id, subject_id, last_said_at, outdated_at, holds_from,
       is_later, is_placed
FROM governance.contradictions WHERE has_same_owner;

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
             ORDER BY span_start IS NULL, observation_id) AS source_message_ids,
       k.owner_id,
       k.target <> 'peer' OR (k.owner_id IS NULL AND k.sensitivity IN ('public', 'internal'))
           AS is_shared,  -- with every reader, once it is placed
       -- A shared document may happen to name an end user. Unless they have a sign-in, only they
       -- and its uploader are told their key. Null: whoever sees the statement is.
       CASE WHEN k.said_by = '{}' AND k.subject_id IS NOT NULL
                 AND k.state NOT IN ('provisional', 'held', 'contested')
                 AND (SELECT true FROM admin.people WHERE id = k.subject_id) IS NULL
            THEN k.uploaded_by || k.subject_id END AS key_shown_to
FROM governance.knowledge k;
