"""What people may do about statements that concern them: list, consent, contest, redact, answer."""
