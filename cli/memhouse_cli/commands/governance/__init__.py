"""Commands that decide what is kept and who sees it: review, rules, consent and erasure."""
