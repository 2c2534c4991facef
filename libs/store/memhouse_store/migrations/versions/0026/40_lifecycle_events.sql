-- Most lifecycle events are a decision's, and repeat half of its row. They are now stored in it.

ALTER TABLE governance.decisions ADD event_id uuid, ADD state_before text, ADD state_after text;
ALTER TABLE governance.decisions RENAME TO decision_rows;
ALTER INDEX governance.decisions_pkey RENAME TO decision_rows_pkey;

-- Most statements begin with the same two decisions: in one run and by one rule, gate A keeps them
-- and gate B places them. Such a pair is stored here, in a third of the space.
CREATE TABLE governance.admissions (
    account_id uuid,
    knowledge_id uuid,
    at timestamptz NOT NULL DEFAULT now(),
    run_id uuid NOT NULL,
    rule_id uuid NOT NULL,
    keep_id uuid NOT NULL,
    keep_event_id uuid NOT NULL,
    place_id uuid NOT NULL,
    place_event_id uuid NOT NULL,
    target text NOT NULL,
    PRIMARY KEY (account_id, knowledge_id)
);
CALL ledger.protect('governance.admissions', 'durable');
GRANT INSERT ON governance.admissions TO memhouse_governance;

-- Every decision. journal/admissions.py has the same constants.
CREATE VIEW governance.decisions WITH (security_invoker) AS
SELECT account_id, knowledge_id, id, gate, verdict, reason, target, rule_id, actor, note, revision,
       at, event_id, state_before, state_after
FROM governance.decision_rows
UNION ALL
SELECT account_id, knowledge_id, keep_id, 'a', 'keep', 'rule', target, rule_id, 'run:' || run_id,
       NULL, 1, at, keep_event_id, 'proposed', 'proposed'
FROM governance.admissions
UNION ALL
SELECT account_id, knowledge_id, place_id, 'b', 'place', 'rule', target, rule_id, 'run:' || run_id,
       NULL, 2, at, place_event_id, 'proposed', 'active'
FROM governance.admissions;
GRANT SELECT ON governance.admissions, governance.decisions
    TO memhouse_governance, memhouse_portability;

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
    INSERT INTO governance.decision_rows (
        knowledge_id, id, gate, verdict, reason, target, rule_id, actor, note, revision, at)
    SELECT part.id, id, gate, verdict, reason, target, rule_id, actor, note, revision, at
    FROM governance.decisions WHERE knowledge_id = original.id;
    INSERT INTO governance.state_changes (
        knowledge_id, id, from_state, to_state, cause, revision, decision_id, at)
    SELECT part.id, id, from_state, to_state, cause, revision, decision_id, at
    FROM governance.lifecycle_events WHERE knowledge_id = original.id;
    RETURN part.id;
END $$;
