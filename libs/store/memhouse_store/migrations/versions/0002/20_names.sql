-- Finds the stored paths, keys and names that are not in normal form.

-- What a request can name. `peer_keys` are those whose session or document it is, and is null if it
-- is nobody's in particular. Of the paths, only those that folding changes are here.
CREATE VIEW admin.published_names (kind, name, scope_id, peer_keys) AS
SELECT 'peer_key', key, NULL::uuid, NULL::text[] FROM ingest.peers
UNION ALL
SELECT 'scope', path, NULL, NULL FROM ingest.scopes WHERE folded_path <> path
UNION ALL
SELECT 'rule', scope_path, NULL, NULL FROM governance.rules
WHERE retired_at IS NULL AND ingest.fold_path(scope_path) <> scope_path
UNION ALL
SELECT 'session', s.key, s.scope_id, ARRAY(
    SELECT p.key FROM ingest.participants JOIN ingest.peers p ON p.id = peer_id
    WHERE session_id = s.id)
FROM ingest.sessions s
UNION ALL
SELECT 'document', d.key, d.scope_id,
       (SELECT ARRAY[p.key] FROM ingest.peers p WHERE p.id = d.owner_id)
FROM ingest.documents d;
GRANT SELECT ON admin.published_names TO memhouse_service;

-- Those of the display names that some Peer has. The first word is compared as it has an index.
CREATE FUNCTION ingest.peer_names_among(names text[]) RETURNS SETOF text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT name FROM ingest.peers
    WHERE first_name = ANY (ARRAY(SELECT ingest.name_part(unnest(names), 1))) AND name = ANY (names);
END;
GRANT EXECUTE ON FUNCTION ingest.peer_names_among TO memhouse_service;

-- People whose first or last name is among the words, which are spelt as by `ingest.name_part`.
-- Thousands may share a name, and two of them are enough to show that it alone names nobody.
CREATE FUNCTION ingest.people_named(words text[]) RETURNS SETOF uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT named.id FROM unnest(words) word, LATERAL (
        (SELECT id FROM ingest.peers
         WHERE first_name = word AND kind = 'person' AND name IS NOT NULL LIMIT 2)
        UNION ALL
        (SELECT id FROM ingest.peers
         WHERE last_name = word AND kind = 'person' AND name IS NOT NULL LIMIT 2)
        UNION ALL
        (SELECT id FROM ingest.peers
         WHERE last_name = word AND kind = 'person' AND first_name <> word
           AND array_position(words, first_name) IS NOT NULL LIMIT 20)) named;
END;
GRANT EXECUTE ON FUNCTION ingest.people_named TO memhouse_extraction;

-- For `memhouse doctor`: every name that may be odd, and what holds it.
CREATE VIEW admin.unfolded_names AS
SELECT * FROM (
    SELECT kind, name, NULL AS holder FROM admin.published_names
    UNION ALL SELECT 'peer_name', name, key FROM ingest.peers
    UNION ALL SELECT 'member', unnest(member_keys), path FROM ingest.scopes
    UNION ALL SELECT 'connector', scope_path, name FROM document.connectors
    UNION ALL SELECT 'account', name, NULL FROM admin.accounts
    UNION ALL SELECT 'key_name', name, id::text FROM admin.credentials WHERE revoked_at IS NULL
    UNION ALL SELECT 'key_grant', jsonb_array_elements(grants) ->> 'scope_path', id::text
              FROM admin.published_credentials
    UNION ALL SELECT 'person_grant', jsonb_array_elements(grants) ->> 'scope_path', peer_key
              FROM admin.published_people
) names
WHERE name <> CASE WHEN kind IN ('scope', 'rule', 'connector', 'key_grant', 'person_grant')
                   THEN ingest.fold_path(name) ELSE ingest.fold_name(name) END;
GRANT SELECT ON admin.unfolded_names TO memhouse_admin;
