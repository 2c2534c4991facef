"""The words that a statement may draw on: the supporting turn, and what other cited turns lend."""

from functools import cached_property
from itertools import groupby
from operator import attrgetter

import regex

from memhouse_extraction.validation.clauses import asks, read
from memhouse_extraction.validation.languages import Languages
from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.quotation import mark_borrowed
from memhouse_extraction.validation.words import Word
from memhouse_extraction.window import Turn

REACH = 1000  # characters that are read on each side of the span, and of another cited turn

_YES = regex.compile(
    r"(?i)\W{0,4}(?:(?:yes|yeah|yep|yup|correct|i do|i am|i have|ja|sí|oui|да|evet|نعم|हाँ|네)\b"
    r"|はい|是的|对|ใช่)"
)
_NO = regex.compile(
    r"(?i)\W{0,4}(?:(?:no|nope|nah|never|not really|not any ?more|nein|non|нет|hayır|لا|नहीं|아니요)"
    r"(?: ?[,.!]|$)|i (?:don['’]t|do not|am not|haven['’]t)(?:[,.!]|$)|いいえ|不是)"
)
_OPEN_QUESTION = regex.compile(
    r"(?i)\b(?:what|where|when|which|who|how|wo|was|wie|wann|dónde|qué|cuál|où|quel|quelle|где|как)\b"
)
_ACKNOWLEDGEMENTS = frozenset({"ok", "okay", "cheers", "sure", "cool", "fine", "hmm", "bye"})


class Source:
    def __init__(
        self, turn: Turn, span: tuple[int, int], cited: list[Turn], languages: Languages
    ) -> None:
        self.turn = turn
        self.span = span
        self.cited = cited
        self.languages = languages
        position = cited.index(turn)
        self._previous = cited[position - 1] if position else None
        self.others = [other for other in cited if other is not turn and other.role == "user"]
        self.bounds = max(0, span[0] - REACH), min(len(turn.text), span[1] + REACH)
        self.words = read(turn.text, languages, *self.bounds)
        mark_borrowed(self.words, turn.text)

    @cached_property
    def focus(self) -> set[Word]:
        """The whole sentences that the span touches, so that it cannot leave out a "not"."""
        start, end = self.span
        touched = {word.sentence for word in self.words if word.start < end and start < word.end}
        return {word for word in self.words if word.sentence in touched}

    @cached_property
    def question(self) -> list[Word]:
        """The words of a cited question that the span answers, denied if it answers no."""
        if self._previous is None or self._previous.role not in ("user", "assistant"):
            return []
        text = self._previous.text
        asked = self._last_question(text)
        if not asked:
            return []
        opening = min((word.start for word in self.focus), default=self.span[0])
        denied = bool(_NO.match(self.turn.text, opening))
        if _OPEN_QUESTION.search(text, asked[0].start, asked[-1].end):
            answered = any(
                word.role in (Role.CONTENT, Role.NUMBER) and word.text not in _ACKNOWLEDGEMENTS
                for word in self.focus
            )
        else:
            answered = denied or bool(_YES.match(self.turn.text, opening))
        for word in asked:
            word.mood, word.negated = "asserted", denied
        return asked if answered else []

    @property
    def question_text(self) -> str:
        if not self.question or self._previous is None:
            return ""
        return self._previous.text[self.question[0].start : self.question[-1].end]

    @property
    def is_open_answer(self) -> bool:
        """Whether the span answers a "what" or a "where", and so must itself hold the answer."""
        return bool(_OPEN_QUESTION.search(self.question_text))

    @cached_property
    def lent(self) -> list[Word]:
        """The question, the speaker's own other cited words, and the names that others used."""
        lent = list(self.question)
        for other in self.others:
            words = read(other.text, self.languages, max(0, len(other.text) - REACH))
            mark_borrowed(words, other.text)
            own = other.speaker == self.turn.speaker
            lent += [word for word in words if own or word.capital]
        return lent

    def _last_question(self, text: str) -> list[Word]:
        words = read(text, self.languages, max(0, len(text) - REACH))
        sentences = [list(group) for _, group in groupby(words, attrgetter("sentence"))]
        return next((words for words in reversed(sentences) if asks(text, words[-1])), [])
