-- The relay's and the workers' calls across Accounts, each in one round trip.

CREATE FUNCTION routines.release_jobs(service text, share integer)
RETURNS TABLE (account_id uuid, run_id uuid, lane text, priority text, traceparent text)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM routines.enter(service, NULL);
    RETURN QUERY SELECT * FROM ledger.release_jobs(share);
END $$;

CREATE FUNCTION routines.unclaimed_jobs(
    service text, of_lane text, except_accounts uuid[], most integer
) RETURNS TABLE (account_id uuid, run_id uuid, priority text, traceparent text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM routines.enter(service, NULL);
    RETURN QUERY SELECT * FROM ledger.unclaimed_jobs(of_lane, except_accounts, most);
END $$;

CREATE FUNCTION routines.lanes_with_unclaimed_jobs(service text, lanes text[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM routines.enter(service, NULL);
    RETURN QUERY SELECT lane FROM unnest(lanes) lane, ledger.unclaimed_jobs(lane, '{}', 1);
END $$;

CREATE FUNCTION routines.recall_lost_jobs(service text, lane text, held uuid[], grace interval)
RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, NULL);
    RETURN ledger.recall_lost_jobs(lane, held, grace);
END $$;
