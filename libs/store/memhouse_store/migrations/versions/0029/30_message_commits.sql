-- The first half of committing some messages' extractions. It completes their runs, marks them as
-- extracted, takes the locks in order, and reads what the gates decide by. The result's fields are
-- those of `_Begun` in commit/message_locks.py. After a refusal, or if a message is stale, the
-- transaction must roll back.
CREATE FUNCTION governance.begin_message_commit(
    -- These have an element for each message.
    ids uuid[], attempts integer[], refused jsonb[], has_proposals boolean[],
    has_updates boolean[],  -- a proposal has an `update_cue`
    compared_through timestamptz[],  -- its speaker's latest change that it saw; null if it needs none
    siblings text[],  -- the array of the other messages that it was compared with
    -- These do not.
    writer_ids uuid[],  -- the messages that write statements
    cited_ids uuid[],  -- those, and all that they cite
    scope_lock text  -- shared, exclusive, or try: shared, but without waiting
) RETURNS record LANGUAGE plpgsql AS $$
DECLARE
    completed record;
    cited record;
    refusal text;
    stale_ids uuid[];
    result record;
BEGIN
    SELECT count(*) AS runs, array_agg((id, run.scope_id, plan, accepted_at, is_users)) AS messages
    INTO completed
    FROM ledger.complete_runs(ids, attempts) run,
         LATERAL array_position(ids, run.id) n,
         LATERAL ingest.stamp_message(id, attempt_count, refused[n], has_proposals[n]);
    IF completed.runs < cardinality(ids) THEN
        refusal := 'lease_lost';
    END IF;

    SELECT array_agg((scope_id, path, role, occurred_at, utc_offset, speaker_id, NULL::uuid,
                      NULL::uuid, coalesce(owner_id, speaker_id), shared, id, session_id)) AS sources,
           array_agg(DISTINCT path) AS paths,
           -- The keys are those that `UnitOfWork.lock` gives these names.
           array_agg(DISTINCT hashtextextended(scope_id::text, 0))
               FILTER (WHERE id = ANY (writer_ids)) AS scope_keys,
           array_agg(DISTINCT hashtextextended('speaker ' || speaker_id, 0)) FILTER (
               WHERE compared_through[array_position(ids, id)] IS NOT NULL) AS speaker_keys
    INTO cited
    FROM (SELECT *, (SELECT owner_id FROM ingest.published_sessions s WHERE s.id = m.session_id),
                 (SELECT path FROM ingest.published_scopes s WHERE s.id = m.scope_id)
          FROM ingest.published_messages m WHERE id = ANY (cited_ids) OFFSET 0) source;

    IF refusal IS NOT NULL THEN
        NULL;
    ELSIF scope_lock = 'exclusive' THEN
        PERFORM pg_advisory_xact_lock(unnest(cited.scope_keys));
    ELSIF scope_lock = 'shared' THEN
        PERFORM pg_advisory_xact_lock_shared(unnest(cited.scope_keys));
    ELSIF false IN (SELECT pg_try_advisory_xact_lock_shared(unnest(cited.scope_keys))) THEN
        refusal := 'scope_locked';
    END IF;

    -- Two messages that are extracted at the same time cannot see each other. Their commits take
    -- turns under a lock on the speaker, so the second one always finds out. Only the later
    -- statement of a pair can replace the other, and only if it has an `update_cue`.
    IF refusal IS NULL AND cited.speaker_keys IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(unnest(cited.speaker_keys));  -- DISTINCT has sorted them
        SELECT array_agg(ids[n]) INTO stale_ids FROM generate_subscripts(ids, 1) n, LATERAL (
            SELECT speaker_id, scope_id, occurred_at FROM ingest.published_messages
            WHERE id = ids[n] LIMIT 1) m, LATERAL (
            SELECT FROM governance.own_statements k
            WHERE person_id = m.speaker_id AND k.scope_id = m.scope_id
              AND changed_at > compared_through[n]
              AND (has_updates[n] AND last_said_at <= m.occurred_at
                   OR update_cue IS NOT NULL AND last_said_at >= m.occurred_at)
              AND NOT EXISTS (
                  SELECT FROM governance.provenance
                  WHERE knowledge_id = k.id AND observation_id = ANY (siblings[n]::uuid[]))
            LIMIT 1) unseen;
    END IF;

    SELECT refusal, stale_ids, coalesce(completed.messages, '{}'), coalesce(cited.sources, '{}'),
           EXISTS (SELECT FROM governance.automatic_consent), ARRAY(
               SELECT (scope_id, target, sensitivity,
                       (gate_a, minimum_evidence, gate_b, minimum_corroboration, revalidate_days,
                        expire_days, auto_supersede, id))
               FROM governance.rules  -- a superset, from which gates/rules.py chooses
               WHERE cited.paths IS NOT NULL AND retired_at IS NULL
                 AND (scope_path IS NULL OR EXISTS (
                     SELECT FROM unnest(cited.paths) path WHERE starts_with(path, scope_path))))
    INTO result;
    RETURN result;
END $$;
GRANT EXECUTE ON FUNCTION governance.begin_message_commit TO memhouse_governance;
