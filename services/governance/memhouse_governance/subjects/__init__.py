"""A subject's say: their record, consent, redaction, and validation questions."""
