"""The features by which items are ranked. Each is an array with one value from 0 to 1 per item."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cached_property
from itertools import count, repeat
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memhouse_models.vector_space import VectorSpace
from memhouse_projection.filter_operators import TIMESTAMP_COLUMN
from memhouse_projection.items import STANDING_KINDS, ItemType
from memhouse_projection.search.bm25 import Scores
from memhouse_projection.search.load_candidates import REPORTING_DELAY, Candidates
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

_MICROSECOND = timedelta(microseconds=1)


def _take(values: Scores, positions: Positions) -> Scores:
    """The related items' values, and 0 where there is no related item."""
    return np.asarray(values.take(positions, axis=-1) * (positions >= 0))


class RankingSignals:
    """Computes each signal for one search's items, on first use.

    `word_scores` has a row for each of the query's words, and `idf` has each word's weight.
    """

    def __init__(
        self,
        candidates: Candidates,
        query: ParsedQuery,
        word_scores: Scores,
        idf: Scores,
        space: VectorSpace | None,
    ) -> None:
        items = self.items = candidates.items
        self.query, self.word_scores, self.idf = query, word_scores, idf
        self.statements, self._links = candidates.statements, candidates.links
        self.ids: list[bytes] = items["id"].tolist()
        self._positions = dict(zip(self.ids, count(), strict=False))
        self._zeros = np.zeros(len(items))
        self.is_message: Mask = items["type"] == ItemType.MESSAGE.value
        self.is_topic_word = np.array([not word.is_name for word in query.words], bool)
        self.is_question: Mask = items["asks"] & self.is_message
        self.is_reply: Mask = items["is_reply"].copy()
        self._words = items["words"].astype(float)
        cosines = items["cosine"].astype(float)
        self.similarity = space.similarity(cosines) if space else cosines  # NaN with no vector
        self._english_only = space is not None and space.english_only

        # The positions of each message's previous and next message, and of each statement's source.
        previous = map(self._positions.get, items["previous_id"].tolist(), repeat(-1))
        self.previous = np.fromiter(previous, np.intp, len(items))
        self.next, self.source = np.full((2, len(items)), -1)
        has_previous = (self.previous >= 0).nonzero()[0]
        self.next[self.previous[has_previous]] = has_previous
        self.sources: dict[int, list[int]] = {}  # all of them, by the statement's position
        self.is_standing = np.zeros(len(items), bool)
        for statement_id, kind, source_ids in self.statements:
            at = self._positions[statement_id.bytes]
            self.is_standing[at] = kind in STANDING_KINDS
            if source_ids:
                self.sources[at] = self.positions_of(source_ids)
                self.source[at] = max(self.sources[at])

    def positions_of(self, item_ids: Iterable[UUID | None]) -> list[int]:
        """It is -1 for an item that was not loaded."""
        return [self._positions.get(each.bytes, -1) if each else -1 for each in item_ids]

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
        return np.where(self.items["is_english"] & self.query.is_english, self.similarity, np.nan)

    @cached_property
    def newest_first(self) -> Positions:
        """The items' positions, in the order that breaks a tie."""
        return self.items["said_at"].argsort(kind="stable")[::-1]

    @cached_property
    def has_identifier(self) -> Mask:
        return self.has_any([word.is_identifier for word in self.query.words])

    @cached_property
    def has_other_identifier(self) -> Mask:
        """The item has INV-2042, say, where the query has INV-2041."""
        return self.has_any([word.is_pattern for word in self.query.words]) & ~self.has_identifier

    @cached_property
    def _good_keyword_score(self) -> float:
        """The parts of a word that no item has do not make the query longer."""
        is_distinctive = np.array([word.is_distinctive for word in self.query.words], bool)
        counts = self.word_scores.any(axis=1) | is_distinctive
        return float(GOOD_KEYWORD_MATCH * self.idf @ counts)

    def _keyword_match(self, word_scores: Scores) -> Scores:
        scores = self.idf @ word_scores
        return np.asarray(scores / (max(scores.max(), self._good_keyword_score) or 1))

    @cached_property
    def bm25(self) -> Scores:
        return self._keyword_match(self.word_scores)

    @cached_property
    def bm25_with_context(self) -> Scores:
        """BM25 in which a word also counts if an adjacent message, or the item's source, has it."""
        # Only between two messages of people, because a long reply has almost every word.
        turns = np.array([self.previous, self.next])
        turns[self.is_reply | self.is_reply[turns]] = -1
        further = np.where(turns < 0, -1, turns[[[0], [1]], turns])
        nearby = np.concatenate([turns, further])
        weights = (nearby >= 0) * [[ONE_BEFORE], [ONE_AFTER], [TWO_BEFORE], [TWO_AFTER]]
        in_context = (self.word_scores.take(nearby, axis=1) * weights).max(axis=1)
        best = np.maximum(self.word_scores, in_context * self.is_topic_word[:, None])
        return self._keyword_match(np.maximum(best, IN_SOURCE * _take(best, self.source)))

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
        session_ids = self.items["session_id"].tolist()
        numbers = dict(zip(session_ids, count(), strict=False))
        own = np.fromiter(map(numbers.get, session_ids), np.intp, len(session_ids))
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
        if not self.is_reply.any():
            return self._zeros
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
            at, *origins = self.positions_of([link.id, *link.origin_ids])
            for origin in origins:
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
        shares = {each.bytes: 1.0 if each in people[0] else 0.5 for each in everybody}
        peer_ids = self.items["peer_id"].tolist()
        own = np.fromiter(map(shares.get, peer_ids, repeat(0.0)), float, len(peer_ids))
        mentions = self.word_scores[~self.is_topic_word].any(axis=0)
        return np.asarray(np.maximum(own, mentions * np.where(self.is_message, 0, 0.9)))

    @cached_property
    def period_match(self) -> Scores:
        """The item was said in or just after a period in the query, or names a date in it."""
        if not self.query.periods:
            return self._zeros
        bounds = [[TIMESTAMP_COLUMN.encode(each) for each in pair] for pair in self.query.periods]
        start, end = np.array(bounds).T[:, :, None]  # with a row for each period
        said_at, low, high = (self.items[each] for each in ("said_at", "about_from", "about_until"))
        is_soon_after = said_at < end + REPORTING_DELAY // _MICROSECOND
        said = (start <= said_at) * ((said_at < end).astype(int) + is_soon_after)
        overlaps = (low < end) & (start < high)
        is_precise = high - low <= np.maximum(end - start, ONE_MONTH // _MICROSECOND)
        return np.asarray(np.minimum((0.35 * said + 0.6 * (overlaps & is_precise)).max(axis=0), 1))

    @cached_property
    def answers_when(self) -> Scores:
        """The query asks when, and the item has a date."""
        if not self.query.intent.asks_when:
            return self._zeros
        return np.asarray(self.items["about_from"] <= self.items["about_until"], float)

    @cached_property
    def answers_amount(self) -> Scores:
        """The query asks how many or how much, and the item has a number."""
        if not self.query.intent.asks_amount:
            return self._zeros
        return np.asarray(self.items["has_number"], float)

    @cached_property
    def about_self(self) -> Scores:
        """People tell their facts in the first person, which is recognised only in English."""
        shares = np.where(self.items["is_english"], self.items["about_self"].astype(float), 0.5)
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
