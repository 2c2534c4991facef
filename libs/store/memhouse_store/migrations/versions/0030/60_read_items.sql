-- The last round trip of a search or a context: the text of what was chosen, and the cards.

CREATE TYPE routines.statement AS (
    id uuid, scope_id uuid, statement text, subject_key text, key_shown_to uuid[], state text,
    kind text, support text, note_by text, author_key text, said_at timestamptz,
    last_said_at timestamptz, utc_offset integer, relevant_from timestamptz,
    relevant_until timestamptz, source_message_ids uuid[], document_ids uuid[],
    is_for_everyone boolean);

CREATE FUNCTION projection.read_statements(
    v routines.search_view, ids uuid[], OUT statements routines.statement[], OUT contradicted uuid[]
) LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT coalesce(array_agg(shown), '{}'), array_agg(wanted) FILTER (WHERE has_rivals)
    INTO statements, contradicted
    FROM unnest(ids) wanted, LATERAL (
        SELECT has_rivals, ROW(
            id, scope_id, statement, subject_key, key_shown_to, state, kind, support, note_by,
            author_key, said_at, last_said_at, utc_offset, relevant_from, relevant_until,
            source_message_ids, document_ids, audience IS NULL)::routines.statement AS shown
        FROM governance.knowledge_for(v.reader, v.scopes, v.as_of) WHERE id = wanted LIMIT 1) found;
END $$;

CREATE TYPE routines.contradiction AS (id uuid, other_id uuid, is_later boolean);

-- Up to 10 contradictions of each item, then those of the later statements among them, and so on.
-- A statement that the reader may not see is left out, since a mark would reveal that it exists.
-- A message is contradicted by the later statements that contradict those extracted from it.
CREATE FUNCTION projection.contradictions_of(v routines.search_view, ids uuid[], max_hops integer)
RETURNS routines.contradiction[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    pending uuid[] := ids;
    of_hop routines.contradiction[];
    of_all routines.contradiction[] := '{}';
BEGIN
    FOR hop IN 0..max_hops LOOP
        of_hop := ARRAY(
            SELECT ROW(item, rival_id, is_later)::routines.contradiction
            FROM unnest(pending) item, LATERAL (
                SELECT rival_id, is_later FROM (
                    SELECT rival_id, is_later, last_said_at FROM governance.contradictions
                    WHERE knowledge_id = item
                    UNION
                    SELECT rival_id, is_later, last_said_at FROM governance.contradictions
                    WHERE is_later AND knowledge_id = ANY (ARRAY(
                        SELECT knowledge_id FROM governance.published_support WHERE observation_id = item))
                ) r WHERE (
                    SELECT true FROM governance.knowledge_for(v.reader, v.scopes, v.as_of)
                    WHERE id = r.rival_id LIMIT 1)
                ORDER BY last_said_at DESC, rival_id DESC LIMIT 10) other);
        of_all := of_all || of_hop;
        pending := ARRAY(SELECT other_id FROM unnest(of_hop) WHERE is_later EXCEPT SELECT unnest(ids));
        EXIT WHEN pending = '{}';
        ids := ids || pending;
    END LOOP;
    RETURN of_all;
END $$;

CREATE FUNCTION projection.has_tags(scopes uuid[]) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM ingest.published_messages
                   WHERE scope_id = ANY (scopes) AND (tags IS NOT NULL OR metadata IS NOT NULL))
        OR EXISTS (SELECT FROM ingest.published_versions
                   WHERE scope_id = ANY (scopes) AND (tags IS NOT NULL OR metadata IS NOT NULL));
END $$;

-- By id, the tags and the metadata of those items that have any. The reader must be able to see them.
-- Working out what a statement inherits is slow, so it is skipped if no source has anything.
CREATE FUNCTION projection.tags_of(v routines.search_view, items routines.item_ref[])
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH message AS NOT MATERIALIZED (
            SELECT id, tags, metadata FROM ingest.published_messages
            WHERE coalesce(tags, metadata) IS NOT NULL
        ), version AS NOT MATERIALIZED (
            SELECT id, tags, metadata FROM ingest.published_versions
            WHERE coalesce(tags, metadata) IS NOT NULL)
        SELECT coalesce(jsonb_object_agg(
            item.id, jsonb_build_array(coalesce(tags, '[]'), coalesce(metadata, '{}'))), '{}')
        FROM unnest(items) item, LATERAL (
            SELECT tags, metadata FROM message WHERE item.type = 2 AND id = item.id
            UNION ALL
            SELECT tags, metadata FROM version WHERE item.type = 3
              AND id = (SELECT version_id FROM document.published_chunks c WHERE c.id = item.id)
            UNION ALL
            SELECT governance.tags_for(v.reader, v.scopes, '{}', item.id),
                   governance.metadata_for(v.reader, v.scopes, '{}', item.id)
            WHERE item.type = 1 AND (
                SELECT true FROM governance.published_support WHERE knowledge_id = item.id
                  AND CASE WHEN document_id IS NULL
                      THEN EXISTS (SELECT FROM message WHERE id = observation_id OFFSET 0)
                      ELSE EXISTS (SELECT FROM version WHERE id = observation_id OFFSET 0) END
                LIMIT 1)
            LIMIT 1) tagged);
END $$;

CREATE TYPE routines.card_key AS (card uuid, scope_id uuid);
CREATE TYPE routines.card_entry AS (card uuid, scope_id uuid, rank bigint, item_id uuid);
CREATE TYPE routines.unindexed_statement AS (
    id uuid, scope_id uuid, audience uuid[], peer_id uuid, corroboration integer,
    session_ids uuid[], said_by uuid[], owner_id uuid);
CREATE TYPE routines.card_session AS (
    id uuid, scope_id uuid, occurred_at timestamptz, utc_offset integer);
CREATE TYPE routines.recent_message AS (
    id uuid, role text, content text, occurred_at timestamptz, utc_offset integer,
    speaker_key text, speaker_name text, gave_statements boolean);
CREATE TYPE routines.card_request AS (
    nearest_first uuid[], session_key text, notes_card uuid, max_entries integer,
    quote_chars integer);
CREATE TYPE routines.cards AS (
    reader_key text, reader_name text, sessions routines.card_session[],
    recent_messages routines.recent_message[], groups routines.card_key[],
    entries routines.card_entry[], unindexed routines.unindexed_statement[], has_tags boolean);

-- The cards' entries and the statements that no refresh has put on them yet are read in one
-- snapshot, so a statement that a refresh is moving is among one or the other.
CREATE FUNCTION projection.read_cards(v routines.search_view, q routines.card_request)
RETURNS routines.cards LANGUAGE plpgsql STABLE AS $$
DECLARE
    everyone CONSTANT uuid := '00000000-0000-0000-0000-000000000000';
    r routines.cards := ROW(NULL, NULL, '{}', '{}', '{}', '{}', '{}', projection.has_tags(v.scopes));
    lags projection.feed_lag[];
BEGIN
    SELECT key, name INTO r.reader_key, r.reader_name FROM ingest.published_peers WHERE id = v.reader;

    IF q.session_key <> '' THEN  -- of several scopes' sessions with this key, the nearest is used
        r.sessions := ARRAY(
            SELECT ROW(session.id, scope, occurred_at, utc_offset)::routines.card_session
            FROM unnest(q.nearest_first) scope,
                 LATERAL (SELECT ingest.session_of(v.reader, scope, q.session_key) AS id OFFSET 0) session,
                 LATERAL (SELECT occurred_at, utc_offset FROM ingest.messages_for(v.reader, v.scopes, NULL)
                          WHERE session_id = session.id ORDER BY occurred_at LIMIT 1) first
            LIMIT 1);
    END IF;
    IF cardinality(r.sessions) > 0 THEN
        r.recent_messages := ARRAY(
            SELECT ROW(id, role, content, occurred_at, utc_offset, key, name, (gave_statements OR (
                SELECT true FROM governance.published_support WHERE observation_id = id LIMIT 1)) IS TRUE
            )::routines.recent_message
            FROM (SELECT id, speaker_id, role, left(content, q.quote_chars) AS content, occurred_at,
                         utc_offset, gave_statements
                  FROM ingest.messages_for(v.reader, v.scopes, NULL)
                  WHERE session_id = (r.sessions)[1].id
                    AND (v.item_ids IS NULL OR id IN (SELECT unnest(v.item_ids)))
                  ORDER BY occurred_at DESC, id DESC LIMIT 40) message
            LEFT JOIN LATERAL (
                SELECT key, name FROM ingest.published_peers WHERE id = speaker_id LIMIT 1) peer ON true
            ORDER BY occurred_at DESC, id DESC);
    END IF;

    SELECT ARRAY(  -- the reader's ten most recently active groups
        SELECT ROW(session_id, scope_id)::routines.card_key FROM ingest.published_participants p
        WHERE peer_id = v.reader AND scope_id = ANY (v.scopes)
          AND EXISTS (SELECT FROM ingest.published_sessions WHERE scope_id = ANY (v.scopes) AND is_group)
          AND (SELECT is_group FROM ingest.published_sessions WHERE id = session_id)
        ORDER BY (SELECT max(occurred_at) FROM ingest.published_messages m
                  WHERE m.session_id = p.session_id) DESC, session_id DESC LIMIT 10),
    ARRAY(
        SELECT ROW(scope, 'knowledge', reached)::projection.feed_lag FROM unnest(v.scopes) scope, LATERAL (
            SELECT coalesce(max(seq), 0) AS reached FROM projection.cursors
            WHERE scope_id = scope AND feed = 'knowledge' AND index = 'cards') cursor
        WHERE reached < (SELECT seq FROM ledger.arrivals WHERE scope_id = scope AND feed = 'knowledge'
                         ORDER BY seq DESC LIMIT 1))
    INTO r.groups, lags;

    -- Each list merges some cards. A scope's card has only what every reader may see.
    r.entries := ARRAY(
        SELECT ROW(card, scope_id, rank, item_id)::routines.card_entry FROM (
            SELECT c.*, e.*, dense_rank() OVER (PARTITION BY list ORDER BY rank DESC, item_id DESC) AS place
            FROM (SELECT own, own, scope FROM unnest(ARRAY[v.reader, q.notes_card]) own, unnest(v.scopes) scope
                  UNION ALL SELECT id, id, scope_id FROM unnest(r.sessions)
                  UNION ALL SELECT everyone, card, scope_id FROM unnest(r.groups)
                  UNION ALL SELECT scope, everyone, scope FROM unnest(v.scopes) scope
            ) AS c (list, card, scope_id), LATERAL (
                SELECT entry.* FROM (
                    SELECT rank, item_id FROM projection.card_entries stored
                    WHERE stored.scope_id = c.scope_id AND stored.card = c.card
                      AND (v.item_ids IS NULL OR item_id IN (SELECT unnest(v.item_ids)))
                    ORDER BY rank DESC, item_id DESC OFFSET 0) entry,
                LATERAL (SELECT FROM governance.knowledge_for(
                             CASE WHEN c.card <> everyone THEN v.reader END, v.scopes, NULL)
                         WHERE id = item_id LIMIT 1) visible
                LIMIT q.max_entries) e) listed
        WHERE place <= q.max_entries);

    IF cardinality(lags) > 0 THEN  -- the latest 1,000 changes of each scope
        r.unindexed := ARRAY(
            SELECT shown FROM unnest(lags) lag, LATERAL (
                SELECT DISTINCT resource_id FROM (
                    SELECT resource_id FROM projection.changes_after(lag) ORDER BY seq DESC LIMIT 1000) latest
                WHERE v.item_ids IS NULL OR resource_id IN (SELECT unnest(v.item_ids))) change,
            LATERAL (
                SELECT ROW(id, lag.scope_id, audience, subject_id, corroboration, ARRAY(
                    SELECT DISTINCT (SELECT session_id FROM ingest.published_messages m
                                     WHERE m.id = observation_id)
                    FROM governance.published_support WHERE knowledge_id = k.id AND document_id IS NULL
                ), said_by || uploaded_by, owner_id)::routines.unindexed_statement AS shown
                FROM governance.knowledge_for(v.reader, ARRAY[lag.scope_id], NULL) k
                WHERE id = resource_id LIMIT 1) statement);
    END IF;
    RETURN r;
END $$;

CREATE TYPE routines.message AS (
    id uuid, scope_id uuid, role text, content text, occurred_at timestamptz, utc_offset integer,
    speaker_key text, speaker_name text);
CREATE TYPE routines.chunk AS (
    id uuid, scope_id uuid, text text, occurred_at timestamptz, utc_offset integer,
    document_id uuid, document_key text, page integer, heading text, ocr boolean);
CREATE TYPE routines.item_request AS (
    statement_ids uuid[], message_ids uuid[], chunk_ids uuid[], max_hops integer);
CREATE TYPE routines.items AS (
    statements routines.statement[], messages routines.message[], chunks routines.chunk[],
    contradictions routines.contradiction[], tags jsonb, cards routines.cards);

-- With cards, it reads no tags, since a context shows few of the items that it reads.
CREATE FUNCTION projection.read_items(
    v routines.search_view, q routines.item_request, wanted_cards routines.card_request
) RETURNS routines.items LANGUAGE plpgsql STABLE AS $$
DECLARE
    has_cards CONSTANT boolean := wanted_cards.max_entries IS NOT NULL;
    r routines.items := ROW('{}', '{}', '{}', '{}', '{}', NULL);
    statement_ids uuid[] := q.statement_ids;
    contradicted uuid[];
    part record;
BEGIN
    IF has_cards THEN
        r.cards := projection.read_cards(v, wanted_cards);
        statement_ids := ARRAY(
            SELECT unnest(statement_ids) UNION SELECT item_id FROM unnest((r.cards).entries)
            UNION SELECT id FROM unnest((r.cards).unindexed));
    END IF;
    IF q.message_ids <> '{}' THEN
        SELECT coalesce(array_agg(ROW(id, scope_id, role, content, occurred_at, utc_offset,
                                      key, name)::routines.message), '{}'),
               array_agg(id) FILTER (WHERE gave_statements AND (
                   SELECT true FROM governance.published_support s WHERE observation_id = message.id
                     AND (SELECT has_rivals FROM governance.published_knowledge k
                          WHERE k.id = s.knowledge_id) LIMIT 1))
        INTO r.messages, contradicted
        FROM unnest(q.message_ids) wanted, LATERAL (
            SELECT * FROM ingest.messages_for(v.reader, v.scopes, v.as_of)
            WHERE id = wanted LIMIT 1) message
        LEFT JOIN LATERAL (
            SELECT key, name FROM ingest.published_peers WHERE id = speaker_id LIMIT 1) speaker ON true;
    END IF;
    IF q.chunk_ids <> '{}' THEN
        r.chunks := ARRAY(
            SELECT shown FROM unnest(q.chunk_ids) wanted, LATERAL (
                SELECT ROW(id, scope_id, text, occurred_at, utc_offset, document_id,
                           (SELECT key FROM ingest.published_documents WHERE id = document_id),
                           page, heading, (SELECT ocr FROM document.published_chunks WHERE id = wanted)
                       )::routines.chunk AS shown
                FROM document.chunks_for(v.reader, v.scopes, v.as_of) WHERE id = wanted LIMIT 1) chunk);
    END IF;
    IF statement_ids <> '{}' THEN
        part := projection.read_statements(v, statement_ids);
        r.statements := part.statements;
        contradicted := contradicted || part.contradicted;
    END IF;
    IF contradicted IS NOT NULL THEN
        r.contradictions := projection.contradictions_of(v, contradicted, q.max_hops);
        part := projection.read_statements(v, ARRAY(
            SELECT other_id FROM unnest(r.contradictions) WHERE is_later
            EXCEPT SELECT unnest(statement_ids)));
        r.statements := r.statements || part.statements;
    END IF;
    IF NOT has_cards AND projection.has_tags(v.scopes) THEN
        r.tags := projection.tags_of(v, ARRAY(
            SELECT ROW(id, 1)::routines.item_ref FROM unnest(r.statements)
            UNION ALL SELECT ROW(id, 2)::routines.item_ref FROM unnest(r.messages)
            UNION ALL SELECT ROW(id, 3)::routines.item_ref FROM unnest(r.chunks)));
    END IF;
    RETURN r;
END $$;
