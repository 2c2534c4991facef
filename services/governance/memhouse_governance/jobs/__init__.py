"""Background jobs: the follow-up to decisions, and the sweeps for expiry and revalidation."""
