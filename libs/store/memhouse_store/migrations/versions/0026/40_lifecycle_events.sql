-- Most lifecycle events are a decision's, and repeat half of its row. They are now stored in it.

ALTER TABLE governance.decisions ADD event_id uuid, ADD state_before text, ADD state_after text;

-- The events that are in no decision's row.
ALTER TABLE governance.lifecycle_events RENAME TO state_changes;
ALTER INDEX governance.lifecycle_events_pkey RENAME TO state_changes_pkey;

CREATE VIEW governance.lifecycle_events WITH (security_invoker) AS
SELECT account_id, knowledge_id, id, from_state, to_state, cause, revision, decision_id, at
FROM governance.state_changes
UNION ALL
SELECT account_id, knowledge_id, event_id, state_before, state_after, 'decision', revision, id, at
FROM governance.decisions WHERE event_id IS NOT NULL;
GRANT SELECT ON governance.lifecycle_events TO memhouse_governance, memhouse_portability;

-- Copies a statement with its history, and moves one owner's sources to the copy.
CREATE OR REPLACE FUNCTION governance.split_off(original governance.knowledge, owner uuid, speaker uuid)
RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    part governance.knowledge := original;
    moved uuid[] := ARRAY(SELECT observation_id FROM governance.source_owners(original.id, speaker)
                          WHERE owner_id = owner);
BEGIN
    part.id := governance.part_id(original.id, owner);
    part.identity := sha256(uuid_send(part.id));
    part.follow_up := true;
    INSERT INTO governance.knowledge SELECT part.*;
    UPDATE governance.provenance SET knowledge_id = part.id
    WHERE knowledge_id = original.id AND observation_id = ANY (moved);
    UPDATE governance.masks SET knowledge_id = part.id
    WHERE knowledge_id = original.id AND observation_id = ANY (moved);
    INSERT INTO governance.decisions (
        knowledge_id, id, gate, verdict, reason, target, rule_id, actor, note, revision, at)
    SELECT part.id, id, gate, verdict, reason, target, rule_id, actor, note, revision, at
    FROM governance.decisions WHERE knowledge_id = original.id;
    INSERT INTO governance.state_changes (
        knowledge_id, id, from_state, to_state, cause, revision, decision_id, at)
    SELECT part.id, id, from_state, to_state, cause, revision, decision_id, at
    FROM governance.lifecycle_events WHERE knowledge_id = original.id;
    RETURN part.id;
END $$;
