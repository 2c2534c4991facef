-- Release 0.1.0 stored paths, keys and names as they were sent, so "/hr " may stand beside "/hr".
-- Nothing is renamed. Access decisions compare folded paths, and an odd value stays reachable.

-- As `memhouse.wire.names.fold`: no invisible characters, no spaces at the ends, and in NFC.
CREATE FUNCTION ingest.fold_name(name text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN name !~ '[^!-~]' THEN name ELSE normalize(btrim(
    regexp_replace(name,
        '[\u0001-\u001f\u007f-\u009f\u00ad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2'
        '\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164'
        '\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U000110bd\U000110cd\U00013430-\U0001343f'
        '\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]', '', 'g'),
    U&' \00a0\1680\2000\2001\2002\2003\2004\2005\2006\2007\2008\2009\200a\202f\205f\3000'), NFC) END;

-- As `memhouse_store.scopes.fold`. A level of which nothing is left stays a level, as U+FFFD.
CREATE FUNCTION ingest.fold_path(path text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN path !~ '[^!-~]' THEN path ELSE (
    SELECT string_agg('/' || coalesce(nullif(ingest.fold_name(level), ''), U&'\fffd'), '' ORDER BY n)
    FROM string_to_table(substr(path, 2), '/') WITH ORDINALITY AS levels (level, n)) END;
GRANT EXECUTE ON FUNCTION ingest.fold_name, ingest.fold_path TO memhouse_service;

ALTER TABLE ingest.scopes
    ADD folded_path text NOT NULL GENERATED ALWAYS AS (ingest.fold_path(path)) STORED;
-- Any other scope is found by the id that derives from its folded path.
CREATE INDEX scopes_changed_by_folding ON ingest.scopes (account_id) WHERE folded_path <> path;

CREATE VIEW ingest.published_scope_access AS
SELECT id, path, folded_path, member_keys FROM ingest.scopes;
GRANT SELECT ON ingest.published_scope_access TO memhouse_service;

CREATE OR REPLACE FUNCTION ingest.is_private(scope uuid) RETURNS boolean
LANGUAGE sql STABLE COST 1000
RETURN EXISTS (
    SELECT FROM ingest.published_scope_access own, ingest.published_scope_access above
    WHERE own.id = scope AND above.member_keys IS NOT NULL
      AND starts_with(own.folded_path || '/', rtrim(above.folded_path, '/') || '/'));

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
SELECT 'document', d.key, d.scope_id, (
    SELECT array_agg(p.key) FROM ingest.versions v LEFT JOIN ingest.peers p ON p.id = v.uploader_id
    WHERE v.document_id = d.id HAVING bool_and(p.kind IS NOT DISTINCT FROM 'person'))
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
