-- Returns shared statements to the conversations that they came from. Unsharing a scope's past,
-- a person's taking a statement back, and the upgrade all do that.

-- Whether a curator, or its subject's consent, put it above peer level. Unsharing leaves it there.
CREATE FUNCTION governance.is_promoted(k governance.knowledge) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN k.target <> 'peer' AND k.state <> 'held'
       AND (coalesce(k.approved_target, 'peer') <> 'peer' OR k.target = ANY (k.consents));
GRANT EXECUTE ON FUNCTION governance.is_promoted TO memhouse_governance;

-- Whom each source of a statement goes to: its conversation, or with `speaker` that person alone.
-- One with no owner, such as a document, stays with the shared statement.
CREATE FUNCTION governance.source_owners(wanted uuid, speaker uuid)
RETURNS TABLE (observation_id uuid, supports boolean, owner_id uuid) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.observation_id,
           p.span_start IS NOT NULL AND p.withdrawn_at IS NULL AND p.basis <> 'confirmed',
           (SELECT CASE WHEN speaker IS NULL THEN coalesce(s.owner_id, m.speaker_id)
                        WHEN speaker IN (m.speaker_id, s.owner_id) THEN speaker END
            FROM ingest.messages m, LATERAL (
                SELECT owner_id FROM ingest.published_sessions WHERE id = m.session_id LIMIT 1) s
            WHERE m.id = p.observation_id)
    FROM governance.provenance p WHERE p.knowledge_id = wanted;
END;

-- The id of the part of a statement that this transaction splits off for an owner. It keeps the
-- original's time, and so its place in a list.
CREATE FUNCTION governance.part_id(original uuid, owner uuid) RETURNS uuid LANGUAGE sql STABLE
RETURN encode(substr(uuid_send(original), 1, 9) || substr(
    sha256(uuid_send(original) || uuid_send(owner) || timestamptz_send(now())), 1, 7), 'hex')::uuid;

-- Copies a statement with its history, and moves one owner's sources to the copy.
CREATE FUNCTION governance.split_off(original governance.knowledge, owner uuid, speaker uuid)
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
    INSERT INTO governance.lifecycle_events (
        knowledge_id, id, from_state, to_state, cause, revision, decision_id, at)
    SELECT part.id, id, from_state, to_state, cause, revision, decision_id, at
    FROM governance.lifecycle_events WHERE knowledge_id = original.id;
    RETURN part.id;
END $$;

-- Gives a statement that was split the speakers, dates and count of the sources that it has left.
CREATE FUNCTION governance.recount(wanted uuid) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    -- With only merged sources left, those are its own. Its wording was no secret from them.
    UPDATE governance.provenance SET basis = 'extracted'
    WHERE knowledge_id = wanted AND basis IN ('merged', 'repeated')
      AND (SELECT sensitivity IN ('public', 'internal') FROM governance.knowledge WHERE id = wanted)
      AND NOT EXISTS (SELECT FROM governance.provenance WHERE knowledge_id = wanted
                         AND basis = 'extracted' AND span_start IS NOT NULL);
    UPDATE governance.knowledge k
    SET (said_by, echoed_by, document_ids, uploaded_by, corroboration, said_at, last_said_at,
         created_at, evidence) = (
        SELECT array_remove(array_agg(DISTINCT CASE WHEN is_own THEN speaker_id END), NULL),
               array_remove(array_agg(DISTINCT CASE WHEN NOT is_own THEN speaker_id END), NULL),
               array_remove(array_agg(DISTINCT document_id), NULL),
               array_remove(array_agg(DISTINCT CASE WHEN is_own THEN uploader_id END), NULL),
               count(DISTINCT speaker_id) + count(DISTINCT document_id),
               min(occurred_at), max(occurred_at), min(created_at),
               CASE WHEN bool_or(speaker_id = k.subject_id) THEN k.evidence ELSE 'indirect' END
        FROM (SELECT p.document_id, p.created_at, source.*,
                     (p.basis IN ('extracted', 'confirmed') OR speaker_id = k.subject_id) IS TRUE
                         AS is_own
              FROM governance.provenance p, LATERAL (
                  SELECT speaker_id, NULL::uuid AS uploader_id, occurred_at FROM ingest.messages
                  WHERE id = p.observation_id
                  UNION ALL
                  SELECT NULL, uploader_id, occurred_at FROM ingest.versions
                  WHERE id = p.observation_id LIMIT 1) source
              WHERE p.knowledge_id = k.id AND p.span_start IS NOT NULL AND p.withdrawn_at IS NULL
        ) support)
    WHERE k.id = wanted;
END;

-- If the owner has a statement with these words already, that one keeps the identity.
CREATE FUNCTION governance.set_owner(wanted uuid, shared_identity bytea, owner uuid)
RETURNS void LANGUAGE sql
BEGIN ATOMIC
    UPDATE governance.knowledge
    SET owner_id = owner, target = 'peer',
        identity = coalesce(
            (SELECT sha256(uuid_send(wanted)) FROM governance.knowledge twin
             WHERE twin.identity = (SELECT sha256(shared_identity || uuid_send(owner)))),
            sha256(shared_identity || uuid_send(owner))),
        follow_up = follow_up OR state = 'held' OR is_input OR has_rivals OR set_key IS NOT NULL
    WHERE id = wanted;
END;

-- Returns every statement that it changed or made. The caller has their scopes to itself, and
-- queues those scopes' refreshes and a follow-up, which runs the gates and forms the sets again.
-- It appends the audit entries at its commit, so as not to hold the chain's head meanwhile.
CREATE FUNCTION governance.unshare_statements(ids uuid[], speaker uuid) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    k governance.knowledge;
    each_id uuid;
    owners uuid[];
    changed uuid[] := '{}';
    split uuid[] := '{}';
BEGIN
    FOREACH each_id IN ARRAY ids LOOP
        SELECT * INTO k FROM governance.knowledge WHERE id = each_id FOR UPDATE;
        CONTINUE WHEN k.owner_id IS NOT NULL OR k.derivation IS NOT NULL;
        -- The first keeps the row.
        owners := ARRAY(SELECT owner_id FROM governance.source_owners(k.id, speaker) WHERE supports
                        GROUP BY 1 ORDER BY owner_id IS NOT NULL, min(observation_id::text));
        CONTINUE WHEN array_remove(owners, NULL) = '{}';
        FOR n IN REVERSE cardinality(owners) .. 1 LOOP
            each_id := CASE n WHEN 1 THEN k.id ELSE governance.split_off(k, owners[n], speaker) END;
            IF owners[n] IS NOT NULL THEN
                PERFORM governance.set_owner(each_id, k.identity, owners[n]);
            END IF;
            IF cardinality(owners) > 1 THEN
                PERFORM governance.recount(each_id);
            END IF;
            changed := array_append(changed, each_id);
        END LOOP;
        IF cardinality(owners) > 1 THEN
            UPDATE governance.knowledge SET follow_up = true WHERE id = k.id;
            split := array_append(split, k.id);
        END IF;
    END LOOP;

    -- What was replaced by a statement that is now split is replaced by its own owner's part.
    FOREACH each_id IN ARRAY split LOOP
        UPDATE governance.knowledge SET replaced_by = governance.part_id(each_id, owner_id)
        WHERE replaced_by = each_id AND (SELECT true FROM governance.knowledge part WHERE
            part.id = (SELECT governance.part_id(each_id, knowledge.owner_id)));
        UPDATE governance.knowledge SET outdated_by = governance.part_id(each_id, owner_id)
        WHERE outdated_by = each_id AND (SELECT true FROM governance.knowledge part WHERE
            part.id = (SELECT governance.part_id(each_id, knowledge.owner_id)));
    END LOOP;

    -- An aggregate or a deduction goes to its inputs' owner. If they have several, or one was
    -- split, it goes to nobody, and the follow-up retracts it.
    FOR each_id IN
        SELECT DISTINCT knowledge_id FROM governance.inputs WHERE input_id = ANY (changed)
    LOOP
        SELECT * INTO k FROM governance.knowledge WHERE id = each_id FOR UPDATE;
        owners := ARRAY(
            SELECT DISTINCT owner FROM governance.inputs, LATERAL (
                SELECT CASE WHEN id = ANY (split) THEN k.id ELSE owner_id END AS owner
                FROM governance.knowledge WHERE id = input_id LIMIT 1) input
            WHERE knowledge_id = k.id AND owner IS NOT NULL);
        IF cardinality(owners) > 1 OR owners[1] = k.id THEN
            UPDATE governance.knowledge SET said_by = '{}' WHERE id = k.id;
            owners[1] := k.id;
        END IF;
        PERFORM governance.set_owner(k.id, k.identity, owners[1]);
        changed := array_append(changed, k.id);
    END LOOP;
    RETURN changed;
END $$;
GRANT EXECUTE ON FUNCTION governance.unshare_statements TO memhouse_governance;

-- The same, with the audit entries. That locks the chain's head at once, so it is only for the
-- upgrade and for an import, whose Account has no other writer.
CREATE FUNCTION governance.unshare(ids uuid[], speaker uuid, actor text) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    changed uuid[] := governance.unshare_statements(ids, speaker);
BEGIN
    FOR low IN 1 .. cardinality(changed) BY 5000 LOOP
        PERFORM ledger.append_audit(
            array_agg(actor), array_agg('knowledge.unshared'::text), array_agg(part.id),
            array_agg(part.scope), array_agg('{}'::text))
        FROM unnest(changed[low:low + 4999]) AS page (id), LATERAL (
            SELECT id, scope FROM governance.knowledge,
                LATERAL (SELECT scope_id UNION SELECT shared_in) s (scope)
            WHERE id = page.id AND scope IS NOT NULL OFFSET 0) part;
    END LOOP;
    RETURN changed;
END $$;
