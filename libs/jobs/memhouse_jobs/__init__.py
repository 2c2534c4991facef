"""The job queue in PostgreSQL: the kinds of run, how they are queued, and their leases."""
