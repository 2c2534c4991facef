-- The driver decodes a named type several times faster than a record, and a read has hundreds.
CREATE TYPE routines.own_statement AS (
    person_id uuid, scope_id uuid, id uuid, subject_id uuid, statement text, kind text,
    sensitivity text, relevant_from timestamptz, relevant_until timestamptz, utc_offset integer,
    last_said_at timestamptz, changed_at timestamptz, update_cue text, outdated_at timestamptz,
    is_placed boolean, message_id uuid);

-- All that extraction reads before its model call, for several messages (anchors) at once.
-- The arrays' fields are those of the row types in window_reader.py and changes/memory.py.
CREATE FUNCTION routines.read_windows(
    service text, account uuid, anchor_ids uuid[], window_size integer, recent_statements integer
) RETURNS record LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_bitmapscan = off SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    result record;
BEGIN
    PERFORM routines.enter(service, account);
    WITH anchor AS MATERIALIZED (
        SELECT id, scope_id, session_id, speaker_id, role, occurred_at
        FROM ingest.published_messages WHERE id = ANY (anchor_ids) AND extracted_at IS NULL)
    SELECT ARRAY(
        SELECT (anchor.id, turn.*) FROM anchor, LATERAL (
            SELECT id, scope_id, session_id, speaker_id, role, content, occurred_at, utc_offset
            FROM ingest.masked_messages
            WHERE session_id = anchor.session_id
              AND (occurred_at, id) <= (anchor.occurred_at, anchor.id)
            ORDER BY occurred_at DESC, id DESC LIMIT window_size) turn
        ORDER BY turn.occurred_at, turn.id
    ), ARRAY(
        SELECT (session_id, id, key, name) FROM (
            SELECT session_id, id, key, name FROM ingest.published_participants, LATERAL (
                SELECT * FROM ingest.published_peers
                WHERE id = peer_id AND kind = 'person' LIMIT 1) person
            WHERE session_id = ANY (ARRAY(SELECT session_id FROM anchor))
            UNION ALL
            SELECT NULL, id, key, name FROM ingest.published_peers WHERE kind = 'agent') peer
        ORDER BY key
    ), ARRAY(
        SELECT (person_id, k.scope_id, id, subject_id, statement, kind, sensitivity, relevant_from,
                relevant_until, utc_offset, last_said_at, changed_at, update_cue, outdated_at,
                is_placed, CASE WHEN last_said_at = ANY (times) THEN (
                    SELECT observation_id FROM governance.published_support
                    WHERE knowledge_id = k.id ORDER BY 1 DESC LIMIT 1) END)::routines.own_statement
        FROM (SELECT speaker_id, scope_id, array_agg(occurred_at) AS times FROM anchor
              WHERE role = 'user' GROUP BY 1, 2) speaker, LATERAL (
            SELECT * FROM governance.own_statements
            WHERE person_id = speaker_id AND scope_id = speaker.scope_id AND changed_at IS NOT NULL
            ORDER BY changed_at DESC LIMIT recent_statements) k
    ), ledger.model_availability() INTO result;
    RETURN result;
END $$;
