-- Erasure. One transaction deletes the durable rows, and a run purges what was derived from them.

CREATE TABLE governance.erasures (
    account_id uuid,
    id uuid,  -- also the id of its run
    of_type text NOT NULL CHECK (of_type IN ('message', 'session', 'document', 'person')),
    of_id uuid NOT NULL,
    actor text NOT NULL,
    counts jsonb NOT NULL,
    requested_at timestamptz NOT NULL DEFAULT now(),
    completed_at timestamptz,
    PRIMARY KEY (account_id, id)
);
CREATE INDEX erasures_unfinished ON governance.erasures (account_id, id) WHERE completed_at IS NULL;
CALL ledger.protect('governance.erasures', 'durable');

-- The receipt, which also tells each service what to purge.
CREATE TABLE governance.receipt_items (
    account_id uuid,
    erasure_id uuid,
    id uuid,
    type text NOT NULL,
    erased boolean NOT NULL,  -- else it only mentions the person
    start integer,  -- where a message first does so
    PRIMARY KEY (erasure_id, id, account_id)
);
CALL ledger.protect('governance.receipt_items', 'durable');

GRANT SELECT, INSERT ON governance.erasures, governance.receipt_items TO memhouse_governance;
GRANT UPDATE (completed_at) ON governance.erasures TO memhouse_governance;

CREATE VIEW governance.erased_items AS
SELECT erasure_id, id, type FROM governance.receipt_items WHERE erased;
GRANT SELECT ON governance.erased_items TO memhouse_admin, memhouse_document, memhouse_projection;
CREATE VIEW governance.unfinished_erasures AS
SELECT id, requested_at FROM governance.erasures WHERE completed_at IS NULL;
GRANT SELECT ON governance.unfinished_erasures TO memhouse_admin;

-- The key under which the ids of erased sources are hashed. The first erasure makes it.
CREATE TABLE ingest.source_keys (
    account_id uuid PRIMARY KEY,
    key bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
);
CALL ledger.protect('ingest.source_keys', 'durable');

-- What keeps a repeated backfill or a connector's next sync from bringing erased content back.
CREATE TABLE ingest.erased_sources (
    account_id uuid,
    hash bytea,
    observation_id uuid NOT NULL,
    PRIMARY KEY (hash, account_id)
);
CALL ledger.protect('ingest.erased_sources', 'durable');
GRANT SELECT ON ingest.source_keys TO memhouse_ingest;
GRANT SELECT, DELETE ON ingest.erased_sources TO memhouse_ingest;

-- A source is a document's key within a scope, a version's hash within a document that stays, or
-- a message's request id within nothing.
CREATE FUNCTION ingest.source_hash(secret bytea, holder uuid, source text) RETURNS bytea
LANGUAGE sql STABLE
RETURN sha256(secret || convert_to(coalesce(holder::text, '') || ':' || source, 'UTF8'));
GRANT EXECUTE ON FUNCTION ingest.source_hash TO memhouse_ingest;

CREATE FUNCTION ingest.erased_among(scope uuid, sources text[])
RETURNS TABLE (source text, observation_id uuid)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT s.source, e.observation_id FROM ingest.source_keys k, unnest(sources) AS s (source),
        LATERAL (SELECT observation_id FROM ingest.erased_sources
                 WHERE hash = (SELECT ingest.source_hash(k.key, scope, s.source)) LIMIT 1) e;
END;
GRANT EXECUTE ON FUNCTION ingest.erased_among TO memhouse_document, memhouse_ingest;

-- Governance calls this as it accepts an erasure, holding the Account's erasure lock alone.
CREATE FUNCTION ingest.erase(
    message_ids uuid[], session_ids uuid[], version_ids uuid[], document_ids uuid[], person uuid
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    secret bytea;
    touched uuid[];
    person_key text;
BEGIN
    INSERT INTO ingest.source_keys DEFAULT VALUES ON CONFLICT DO NOTHING;
    SELECT key INTO STRICT secret FROM ingest.source_keys;

    WITH gone AS (DELETE FROM ingest.messages WHERE id = ANY (message_ids) RETURNING id, request_id)
    INSERT INTO ingest.erased_sources (hash, observation_id)
    SELECT ingest.source_hash(secret, NULL, request_id), id FROM gone WHERE request_id IS NOT NULL;
    DELETE FROM ingest.participants WHERE session_id = ANY (session_ids);
    WITH gone AS (DELETE FROM ingest.sessions WHERE id = ANY (session_ids) RETURNING scope_id)
    SELECT array_agg(DISTINCT scope_id) INTO touched FROM gone;

    -- A document that loses only its newest versions is left as a deleted one.
    UPDATE ingest.versions SET state = 'deleted' WHERE state = 'superseded' AND id IN (
        SELECT DISTINCT ON (document_id) id FROM ingest.versions
        WHERE document_id IN (SELECT document_id FROM ingest.versions WHERE id = ANY (version_ids))
          AND id <> ALL (version_ids)
        ORDER BY document_id, number DESC);
    WITH gone AS (DELETE FROM ingest.versions WHERE id = ANY (version_ids) RETURNING *)
    INSERT INTO ingest.erased_sources (hash, observation_id)
    SELECT ingest.source_hash(secret, gone.document_id, encode(gone.hash, 'hex')), gone.id
    FROM gone WHERE document_id <> ALL (document_ids) ON CONFLICT DO NOTHING;
    WITH gone AS (
        DELETE FROM ingest.documents WHERE id = ANY (document_ids) RETURNING id, scope_id, key
    ), remembered AS (
        INSERT INTO ingest.erased_sources (hash, observation_id)
        SELECT ingest.source_hash(secret, scope_id, key), id FROM gone ON CONFLICT DO NOTHING)
    SELECT touched || array_agg(DISTINCT scope_id) INTO touched FROM gone;

    IF person IS NOT NULL THEN
        DELETE FROM ingest.participants WHERE peer_id = person;
        DELETE FROM ingest.peers WHERE id = person RETURNING key INTO person_key;
        UPDATE ingest.scopes SET member_keys = array_remove(member_keys, person_key)
        WHERE person_key = ANY (member_keys);
    END IF;

    -- A path may be a name too. A private scope stays, or it would open on its next write.
    DELETE FROM ingest.scopes s WHERE id = ANY (touched) AND member_keys IS NULL
       AND NOT EXISTS (SELECT FROM ingest.sessions WHERE scope_id = s.id)
       AND NOT EXISTS (SELECT FROM ingest.documents WHERE scope_id = s.id);
END $$;
GRANT EXECUTE ON FUNCTION ingest.erase TO memhouse_governance;

-- ANALYZE would keep samples of users' text, which no erasure reaches.
ALTER TABLE ingest.messages ALTER content SET STATISTICS 0;
ALTER TABLE document.chunks ALTER text SET STATISTICS 0, ALTER heading SET STATISTICS 0;
ALTER TABLE governance.knowledge ALTER statement SET STATISTICS 0,
    ALTER gist SET STATISTICS 0, ALTER set_key SET STATISTICS 0;
ALTER TABLE governance.decisions ALTER note SET STATISTICS 0;
ALTER TABLE projection.postings ALTER term SET STATISTICS 0;
ALTER TABLE projection.mentions ALTER name SET STATISTICS 0;
ALTER TABLE projection.aliases ALTER name SET STATISTICS 0, ALTER alias SET STATISTICS 0;
ALTER TABLE projection.vectors ALTER embedding SET STATISTICS 0, ALTER sketch SET STATISTICS 0;
