"""Decides which items are relevant enough to return, so that an unrelated query finds nothing."""

import numpy as np

from memhouse_projection.search.ranking_signals import Mask, RankingSignals

STRONG_SIMILARITY = 0.3  # a strong match by itself
# Outside English, keywords help less, so there this is a strong match by itself too.
MODERATE_SIMILARITY = 0.17  # a strong match together with a keyword, and a weak one without
FAINT_SIMILARITY = 0.05  # a weak match, if the item has the query's person or period
# Coverage is the share of the query's words that an item has, weighted by IDF.
STRONG_COVERAGE = 0.55  # a strong match by itself
KEYWORD_COVERAGE = 0.25  # counts as a keyword, even if it is made of parts of words


def relevant_items(signals: RankingSignals) -> Mask:
    """Weak matches are relevant only if at least one item is a strong match."""
    if signals.query.lists_messages:
        return np.asarray(signals.is_message & (signals.speaker_match > 0))
    if signals.query.has_no_topic:
        return _of_people_and_periods(signals)
    words, similarity = signals.query.words, signals.trusted_similarity
    topic_idf = signals.idf * signals.is_topic_word
    coverage = topic_idf @ (signals.word_scores > 0) / (topic_idf.sum() or 1)
    has_keyword = signals.has_any([word.is_distinctive and not word.is_name for word in words])
    has_keyword |= coverage >= KEYWORD_COVERAGE
    is_named = (signals.person_match > 0) | (signals.period_match > 0)
    # If no item has INV-2041, then INV-2042 is not offered in its place.
    eligible = ~signals.has_other_identifier | signals.has_identifier.any()
    if words and all(word.is_pattern or word.is_identifier for word in words):
        eligible &= signals.has_identifier.any()
    strong: Mask = eligible & (
        (coverage >= STRONG_COVERAGE)
        | signals.has_identifier
        | ((has_keyword | is_named) & ~(similarity < MODERATE_SIMILARITY))  # NaN passes
        | (similarity >= (STRONG_SIMILARITY if signals.query.is_english else MODERATE_SIMILARITY))
    )
    if not strong.any():
        return strong
    is_similar = similarity >= np.where(is_named, FAINT_SIMILARITY, MODERATE_SIMILARITY)
    matches = strong | has_keyword | is_similar
    asks = signals.is_question | signals.query.intent.wants_reply
    replies = (signals.previous >= 0) & (matches & asks)[signals.previous]
    in_context = is_named & (signals.bm25_with_context > signals.bm25)
    return np.asarray(eligible & (matches | replies | in_context | (signals.entity_link > 0)))


def _of_people_and_periods(signals: RankingSignals) -> Mask:
    """For a query with no topic: the items that match both its people and its dates."""
    query = signals.query
    found = np.ones(len(signals.items), bool)
    if query.people:
        has_name = signals.has_any([word.is_name for word in query.words])
        found &= (signals.person_match > 0) | has_name
    if query.periods:
        # The words "May 2023" mean the same in any text, but "yesterday" does not.
        has_date_words = signals.word_scores[[word.is_date for word in query.words]].all(axis=0)
        found &= (signals.period_match > 0) | (has_date_words & query.has_year)
    return found
