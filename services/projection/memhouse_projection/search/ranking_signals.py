"""The features by which items are ranked. Each is an array with one value from 0 to 1 per item."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from itertools import count
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memhouse_models.vector_space import VectorSpace
from memhouse_projection.items import STANDING_KINDS, ItemType
from memhouse_projection.search.bm25 import Scores
from memhouse_projection.search.load_candidates import REPORTING_DELAY, EntityLink, LoadedItem
from memhouse_projection.search.query_parser import ParsedQuery

Mask = NDArray[np.bool]
Positions = NDArray[np.intp]  # for each item, the position of a related item, or -1 if it has none

# How much a query's word counts for an item when it is in an adjacent message, or in its source.
ONE_BEFORE, TWO_BEFORE, ONE_AFTER, TWO_AFTER, IN_SOURCE = 0.9, 0.65, 0.65, 0.45, 0.5
SIMILARITY_FLOOR = 0.1  # a similarity below this share of the best counts as zero
# Matches are measured against the best, or against these if even the best is weaker.
GOOD_KEYWORD_MATCH = 0.4  # of the highest possible BM25 score
GOOD_SIMILARITY = 0.4
FAIR_MATCH = 0.25  # of the best similarity
FULL_LENGTH_WORDS = 30
SAME_QUESTION_SIMILARITY = 0.9
SHORT_QUESTION_WORDS = 5  # without stop words
ONE_MONTH = timedelta(days=31)


def _take(values: Scores, positions: Positions) -> Scores:
    """The related items' values, and 0 where there is no related item."""
    return np.asarray(values.take(positions, axis=-1) * (positions >= 0))


class RankingSignals:
    """Computes each signal for one search's items, on first use.

    `word_scores` has a row for each of the query's words, and `idf` has each word's weight.
    """

    def __init__(
        self,
        items: Sequence[LoadedItem],
        query: ParsedQuery,
        word_scores: Scores,
        idf: Scores,
        links: Sequence[EntityLink],
        space: VectorSpace | None,
    ) -> None:
        self.items, self.query, self._links = items, query, links
        self.word_scores, self.idf = word_scores, idf
        column = self._column = dict(zip(LoadedItem._fields, zip(*items, strict=True), strict=True))
        self._positions: dict[UUID | None, int] = dict(zip(column["id"], count(), strict=False))
        self._zeros = np.zeros(len(items))
        self.is_message = np.array(column["type"]) == ItemType.MESSAGE.value
        self.is_topic_word = np.array([not word.is_name for word in query.words], bool)
        self.is_question = np.array(column["asks"]) & self.is_message
        self.is_reply = np.array([role not in (None, "user") for role in column["role"]])
        self.is_standing = np.array([kind in STANDING_KINDS for kind in column["kind"]])
        self._words = np.array(column["words"])
        cosines = np.array(column["cosine"], float)
        self.similarity = space.similarity(cosines) if space else cosines  # NaN with no vector
        self._english_only = space is not None and space.english_only

        # The positions of each message's previous and next message, and of each statement's source.
        position = self._positions.get
        self.previous = np.array([position(each, -1) for each in column["previous_id"]])
        self.next, has_previous = np.full(len(items), -1), (self.previous >= 0).nonzero()[0]
        self.next[self.previous[has_previous]] = has_previous
        self.source = np.array(
            [max(map(self._position, ids)) if ids else -1 for ids in column["source_ids"]]
        )
        # The same, but only between two messages of people. A long reply has almost every word.
        self._previous_turn, self._next_turn = (
            np.where(self.is_reply | self.is_reply[other], -1, other)
            for other in (self.previous, self.next)
        )

    def _position(self, item_id: UUID | None) -> int:
        return self._positions.get(item_id, -1)

    def has_any(self, words: Sequence[bool]) -> Mask:
        """Which items have any of the selected words of the query."""
        if not any(words):
            return np.zeros(len(self.items), bool)
        return np.asarray(self.word_scores[np.array(words, bool)].any(axis=0))

    @cached_property
    def trusted_similarity(self) -> Scores:
        """NaN for other languages if the embedder knows only English: it finds them all similar."""
        if not self._english_only:
            return self.similarity
        readable = [self.query.is_english and item.is_english for item in self.items]
        return np.where(readable, self.similarity, np.nan)

    @cached_property
    def newest_first(self) -> Positions:
        """The items' positions, in the order that breaks a tie."""
        keys = list(
            zip(self._column["said_at"], (each.bytes for each in self._column["id"]), strict=True)
        )
        return np.array(sorted(range(len(keys)), key=keys.__getitem__, reverse=True))

    @cached_property
    def has_identifier(self) -> Mask:
        return self.has_any([word.is_identifier for word in self.query.words])

    @cached_property
    def has_other_identifier(self) -> Mask:
        """The item has INV-2042, say, where the query has INV-2041."""
        return self.has_any([word.is_pattern for word in self.query.words]) & ~self.has_identifier

    def _keyword_match(self, word_scores: Scores) -> Scores:
        scores = self.idf @ word_scores
        # The parts of a word that no item has do not make the query longer.
        counts = word_scores.any(axis=1) | np.array(
            [w.is_distinctive for w in self.query.words], bool
        )
        return np.asarray(scores / (max(scores.max(), GOOD_KEYWORD_MATCH * self.idf @ counts) or 1))

    @cached_property
    def bm25(self) -> Scores:
        return self._keyword_match(self.word_scores)

    @cached_property
    def bm25_with_context(self) -> Scores:
        """BM25 in which a word also counts if an adjacent message, or the item's source, has it."""
        best = self.word_scores.copy()
        topical = self.word_scores * self.is_topic_word[:, None]
        before, after = _take(topical, self._previous_turn), _take(topical, self._next_turn)
        for weight, nearby in (
            (ONE_BEFORE, before),
            (TWO_BEFORE, _take(before, self._previous_turn)),
            (ONE_AFTER, after),
            (TWO_AFTER, _take(after, self._next_turn)),
        ):
            np.maximum(best, weight * nearby, out=best)
        np.maximum(best, IN_SOURCE * _take(best, self.source), out=best)
        return self._keyword_match(best)

    @cached_property
    def semantic(self) -> Scores:
        """Vector similarity. An item that has no vector yet gets its BM25 score instead."""
        has_none = np.isnan(self.similarity)
        known = np.where(has_none, 0, self.similarity)
        best = max(known.max(), GOOD_SIMILARITY)
        near = np.maximum((known / best - SIMILARITY_FLOOR) / (1 - SIMILARITY_FLOOR), 0)
        return np.where(has_none, self.bm25, near)

    @cached_property
    def provenance_gain(self) -> Scores:
        """By how much a statement's source, or a source's statement, is more similar than it is."""
        related, has_source = _take(self.semantic, self.source), self.source >= 0
        np.maximum.at(related, self.source[has_source], self.semantic[has_source])
        return np.maximum(related - self.semantic, 0)

    @cached_property
    def answers_question(self) -> Scores:
        """The similarity of the previous message, if that is a question."""
        return _take(self.semantic * self.is_question, self.previous)

    @cached_property
    def own_match(self) -> Scores:
        return (self.bm25 + self.semantic) / 2

    @cached_property
    def sessions(self) -> Positions:
        """A number for each item's session, or its source's. An item with none has its own."""
        numbers: dict[UUID, int] = {}
        own = np.array([numbers.setdefault(i.session_id or i.id, len(numbers)) for i in self.items])
        return np.where(self.source >= 0, own[self.source], own)

    @cached_property
    def session_match(self) -> Scores:
        """The best match in the item's session, by a person in the query if it names any."""
        best, counts = np.zeros(len(self.items)), self.person_match > 0 if self.query.people else 1
        np.maximum.at(best, self.sessions, self.own_match * counts)
        return best[self.sessions]

    @cached_property
    def exchange_match(self) -> Scores:
        """How well the reply to a person's message matches, or the message that a reply answers."""
        other = np.where(self.is_reply, self.previous, self.next)
        match = _take(self.own_match, np.where(self.is_reply != self.is_reply[other], other, -1))
        return np.maximum(match, _take(match, self.source))

    @cached_property
    def speaker_match(self) -> Scores:
        """People's words come first, unless the query asks for the assistant's."""
        return np.asarray(self.is_reply == self.query.intent.wants_reply, float)

    @cached_property
    def applies_to_request(self) -> Scores:
        """The query asks for help, and the item is an instruction or a preference on its topic."""
        if not self.query.intent.is_request or self.query.people:
            return self._zeros
        return np.asarray(self.is_standing * np.minimum(self.semantic / FAIR_MATCH, 1))

    @cached_property
    def entity_link(self) -> Scores:
        """The score of a match that shares a name with the item, and lacks a word that it has."""
        scores = np.zeros(len(self.items))
        for link in self._links:
            at = self._position(link.id)
            for origin in map(self._position, link.origin_ids):
                if at < 0 or origin < 0:
                    continue
                if self.word_scores[:, at] @ (self.word_scores[:, origin] == 0):
                    scores[at] = max(scores[at], self.bm25[origin])
        return scores

    @cached_property
    def person_match(self) -> Scores:
        """The item is from or about a person in the query. The first one named counts double.

        A statement or a chunk also matches by having the name. In a message, that is mostly a
        greeting.
        """
        people, everybody = self.query.people, self.query.peer_ids
        if not people:
            return self._zeros
        shares = dict.fromkeys(everybody, 0.5) | dict.fromkeys(people[0], 1.0)
        own = [shares.get(peer_id, 0.0) for peer_id in self._column["peer_id"]]
        mentions = self.word_scores[~self.is_topic_word].any(axis=0)
        return np.asarray(np.maximum(own, mentions * np.where(self.is_message, 0, 0.9)))

    @cached_property
    def period_match(self) -> Scores:
        """The item was said in or just after a period in the query, or names a date in it."""
        if not self.query.periods:
            return self._zeros
        return np.array([self._period_match(item) for item in self.items])

    def _period_match(self, item: LoadedItem) -> float:
        best = 0.0
        for start, end in self.query.periods:
            said = (start <= item.said_at < end) + (start <= item.said_at < end + REPORTING_DELAY)
            low, high = item.about_from, item.about_until
            overlaps = low and high and low < end and start < high
            is_precise = low and high and high - low <= max(end - start, ONE_MONTH)
            best = max(best, 0.35 * said + 0.6 * bool(overlaps and is_precise))
        return min(best, 1)

    @cached_property
    def answers_when(self) -> Scores:
        """The query asks when, and the item has a date."""
        if not self.query.intent.asks_when:
            return self._zeros
        return np.array([each is not None for each in self._column["about_from"]], float)

    @cached_property
    def answers_amount(self) -> Scores:
        """The query asks how many or how much, and the item has a number."""
        return (
            np.array(self._column["has_number"], float)
            if self.query.intent.asks_amount
            else self._zeros
        )

    @cached_property
    def about_self(self) -> Scores:
        """People tell their facts in the first person, which is recognised only in English."""
        shares = [item.about_self if item.is_english else 0.5 for item in self.items]
        return np.asarray(np.where(self.is_message, shares, 1.0) * ~self.is_reply)

    @cached_property
    def length(self) -> Scores:
        """A long text is more likely to hold an answer than a short one."""
        lengths = np.minimum(self._words, FULL_LENGTH_WORDS)
        return np.asarray(np.log1p(lengths) / np.log1p(FULL_LENGTH_WORDS))

    @cached_property
    def repeats_query(self) -> Mask:
        """It asks what the query asks. Agents often store a question before searching for it."""
        has_every_word = self.word_scores.all(axis=0)
        is_no_longer = self._words <= len(self.query.words)
        is_same = (has_every_word & is_no_longer) | (self.similarity > SAME_QUESTION_SIMILARITY)
        return np.asarray(is_same & self.is_question)

    @cached_property
    def tells_something(self) -> Scores:
        """It is more than a short question."""
        is_short = self._words <= SHORT_QUESTION_WORDS
        return np.where((self.is_question & is_short) | self.repeats_query, 0.0, 1.0)
