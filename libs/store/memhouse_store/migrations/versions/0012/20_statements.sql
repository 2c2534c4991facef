-- Notes, corrected and forgotten statements, and one speaker's part of a statement.

ALTER TABLE governance.knowledge
    ADD note_by text,  -- null unless it is a note, whose Peer is then the only one in `said_by`
    ADD forgotten_at timestamptz,  -- when its speaker asked for that. Its state is `redacted`.
    ADD split_from uuid,  -- the statement from which its speaker took this part, to end it alone
    ADD CONSTRAINT knowledge_note_by_check
        CHECK (note_by IN ('person', 'agent', 'assistant')) NOT VALID,
    DROP CONSTRAINT knowledge_succession_check,
    ADD CONSTRAINT knowledge_succession_check
        CHECK (succession IN ('edited', 'merged', 'consolidated', 'corrected')) NOT VALID;
GRANT UPDATE (forgotten_at) ON governance.knowledge TO memhouse_governance;

-- What a person has said of themselves or their own affairs, which their later words may replace.
-- Of the notes, it has only a person's own that are one short line. A longer one says several
-- things, and would be lost whole when one of them changed.
-- `person_id` is a CASE, because row-level security keeps an index from serving a coalesce.
CREATE VIEW governance.own_statements AS
SELECT id, scope_id, CASE WHEN subject_id IS NULL THEN owner_id ELSE subject_id END AS person_id,
       subject_id, statement, kind, sensitivity, relevant_from, relevant_until, utc_offset, said_at,
       last_said_at, changed_at, update_cue, outdated_at,
       state IN ('active', 'needs_revalidation') AND coalesce(expires_at > now(), true) AS is_placed
FROM governance.knowledge
WHERE derivation IS NULL AND state <> 'redacted' AND coalesce(subject_id, owner_id) = ANY (said_by)
  AND (note_by IS NULL
       OR note_by = 'person' AND length(statement) <= 200 AND strpos(statement, E'\n') = 0);
GRANT SELECT ON governance.own_statements TO memhouse_extraction, memhouse_governance;

-- A part is known to its speaker by the id of the statement that it came from.
CREATE VIEW governance.published_forgettings AS
SELECT observation_id,
       (SELECT coalesce(split_from, id) FROM governance.knowledge WHERE id = p.knowledge_id)
           AS knowledge_id
FROM governance.provenance p WHERE basis = 'forgotten';
GRANT SELECT ON governance.published_forgettings TO memhouse_ingest;

-- Moves one speaker's sources to a private copy of a statement, and returns the copy's id. The
-- statement must have other sources too.
CREATE FUNCTION governance.split_off_speaker(wanted uuid, speaker uuid) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    part uuid := (SELECT governance.split_off(k, speaker, speaker)
                  FROM governance.knowledge k WHERE id = wanted);
BEGIN
    UPDATE governance.knowledge
    SET owner_id = speaker, target = 'peer', approved_target = NULL, consents = '{}',
        shared_in = NULL, replaced_by = NULL, is_input = false, split_from = wanted
    WHERE id = part;
    DELETE FROM governance.provenance
    WHERE knowledge_id IN (SELECT knowledge_id FROM governance.inputs WHERE input_id = wanted)
      AND basis = 'derived' AND observation_id IN (
          SELECT observation_id FROM governance.provenance WHERE knowledge_id = part);
    PERFORM governance.recount(wanted), governance.recount(part);
    RETURN part;
END $$;
GRANT EXECUTE ON FUNCTION governance.split_off_speaker TO memhouse_governance;
GRANT SELECT ON governance.contradictions TO memhouse_governance;
