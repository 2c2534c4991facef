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
