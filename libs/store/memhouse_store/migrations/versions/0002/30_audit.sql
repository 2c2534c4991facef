-- Who administers an Account, and whether what is stored is what the audit chain accepted.

-- Every sign-in and key that is an admin at / with no deny. `peer_id` is null for a key without one.
CREATE VIEW admin.published_admins AS
SELECT peer_id, signs_in FROM (
    SELECT id AS peer_id, true AS signs_in, grants FROM admin.published_people
    UNION ALL
    SELECT peer_id, false, grants FROM admin.published_credentials) holders
WHERE grants @> '[{"scope_path": "/", "role": "admin"}]' AND NOT grants @> '[{"role": null}]';
GRANT SELECT ON admin.published_admins TO memhouse_admin, memhouse_governance;

CREATE INDEX audit_acceptances ON ledger.audit_entries (account_id, resource_id, seq)
    WHERE action IN ('message.accepted', 'version.accepted', 'erasure.accepted');
CREATE INDEX receipt_items_by_id ON governance.receipt_items (id)
    WHERE erased AND type IN ('message', 'version');

-- The three `audited_` views below are for `audit verify`. Each row has an id, a type and a fault,
-- which is null if all is well. They give out no text, salt or hash.
-- Each lookup is a subquery with a LIMIT, so that a page costs one index probe for each of its rows.

CREATE VIEW ingest.audited_messages AS
SELECT m.id, 'message' AS type, CASE
    WHEN entry.detail IS NULL THEN 'never_accepted'
    WHEN (entry.scope_id, entry.detail ->> 'speaker_peer_id', entry.detail ->> 'content_hash')
         IS DISTINCT FROM (m.scope_id, m.speaker_id::text,
                           encode(sha256(m.salt || convert_to(m.content, 'UTF8')), 'hex'))
        THEN 'altered'
    END AS fault
FROM ingest.messages m LEFT JOIN LATERAL (
    -- The first entry counts, so appending another cannot make altered content pass.
    SELECT scope_id, detail FROM ledger.audit_entries
    WHERE resource_id = m.id AND action = 'message.accepted' ORDER BY seq LIMIT 1) entry ON true;

CREATE VIEW ingest.audited_versions AS
SELECT v.id, 'version' AS type, CASE
    WHEN entry.detail IS NULL THEN 'never_accepted'
    WHEN (entry.scope_id, entry.detail ->> 'uploader_peer_id', entry.detail ->> 'content_hash')
         IS DISTINCT FROM (v.scope_id, v.uploader_id::text, encode(sha256(v.salt || v.hash), 'hex'))
        THEN 'altered'
    END AS fault
FROM ingest.versions v LEFT JOIN LATERAL (
    SELECT scope_id, detail FROM ledger.audit_entries
    WHERE resource_id = v.id AND action = 'version.accepted' ORDER BY seq LIMIT 1) entry ON true;

-- The other direction: what the chain accepted is still stored, or else is on an erasure's receipt.
-- A receipt is outside the chain, so it counts only if the chain accepted its erasure, and it must
-- list as many messages and versions as that entry gives.
CREATE VIEW ledger.audited_acceptances AS
SELECT e.resource_id AS id, split_part(e.action, '.', 1) AS type, CASE
    WHEN e.action = 'erasure.accepted' THEN (
        SELECT 'altered' FROM governance.receipt_items
        WHERE erasure_id = e.resource_id AND erased
        HAVING (e.detail ->> 'messages', e.detail ->> 'versions') IS DISTINCT FROM (
            count(*) FILTER (WHERE type = 'message')::text,
            count(*) FILTER (WHERE type = 'version')::text))
    WHEN stored.id IS NULL AND receipt.id IS NULL THEN 'missing'
    WHEN stored.id = receipt.id THEN 'not_erased'
    END AS fault
FROM ledger.audit_entries e
LEFT JOIN LATERAL (
    SELECT id FROM ingest.messages WHERE id = e.resource_id AND e.action = 'message.accepted'
    UNION ALL
    SELECT id FROM ingest.versions WHERE id = e.resource_id AND e.action = 'version.accepted'
    LIMIT 1) stored ON true
LEFT JOIN LATERAL (
    SELECT item.id FROM governance.receipt_items item, LATERAL (
        SELECT FROM ledger.audit_entries
        WHERE resource_id = item.erasure_id AND action = 'erasure.accepted' LIMIT 1) erasure
    WHERE item.id = e.resource_id AND item.erased AND item.type IN ('message', 'version')
      AND e.action = item.type || '.accepted'
    LIMIT 1) receipt ON true
WHERE e.action IN ('message.accepted', 'version.accepted', 'erasure.accepted');

GRANT SELECT ON ingest.audited_messages, ingest.audited_versions, ledger.audited_acceptances
    TO memhouse_admin;
