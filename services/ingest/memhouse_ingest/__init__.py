"""The ingest service: stores observations and relays the outbox."""
