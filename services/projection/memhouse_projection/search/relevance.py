"""Which of the gathered items bear on the query at all."""

import numpy as np

from memhouse_projection.search.ranking_signals import Flags, Signals

# Similarities: one that counts alone, one that bears out a keyword, and one worth a look.
RELATED, PLAUSIBLE, FAINT = 0.3, 0.17, 0.1
MOST_OF_THE_WORDS = 0.55
SOME_OF_THE_PIECES = 0.25


def relevant(signals: Signals) -> Flags:
    """One item must show that the query is about something here. Then weaker signs count too."""
    if signals.query.is_open:
        return _of_the_occasion(signals)
    words, similarity = signals.query.words, signals.trusted_similarity
    topical = signals.rarities * signals.is_topic
    coverage = topical @ (signals.strengths > 0) / (topical.sum() or 1)
    telling = signals.has_any([word.telling and not word.is_name for word in words])
    telling |= coverage >= SOME_OF_THE_PIECES
    named = (signals.person > 0) | (signals.period > 0)
    # Another invoice is no answer about one that is unknown.
    eligible = ~signals.has_other_code | signals.has_code.any()
    convincing: Flags = eligible & (
        (coverage >= MOST_OF_THE_WORDS)
        | signals.has_code
        | ((telling | named) & ~(similarity < PLAUSIBLE))
        | (similarity >= RELATED)
    )
    if not convincing.any():
        return convincing
    matches = convincing | telling | (similarity >= np.where(named, FAINT, PLAUSIBLE))
    replies = (signals.before >= 0) & (matches & signals.asks)[signals.before]
    in_context = named & (signals.words > signals.own_words)
    return np.asarray(eligible & (matches | replies | in_context | (signals.linked > 0)))


def _of_the_occasion(signals: Signals) -> Flags:
    """For a query with no topic. Somebody's "yesterday" is not the query's, but "May 2023" is."""
    query = signals.query
    found = np.ones(len(signals.items), bool)
    if query.people:
        found &= (signals.person > 0) | signals.has_any([word.is_name for word in query.words])
    if query.periods:
        spells_it = signals.strengths[[word.is_date for word in query.words]].all(axis=0)
        found &= (signals.period > 0) | (spells_it & query.has_year)
    return found
