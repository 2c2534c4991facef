"""The ingest service: stores messages and document versions, and relays jobs from the outbox.

A message passes through `turns` (validation), `idempotency`, `attribution` (its speaker) and
`sessions`. `message_rows` turns it into rows, and `accept_messages` stores them.
"""
