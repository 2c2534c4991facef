"""The words that a statement may draw on: the supporting turn, and what other cited turns lend."""

from functools import cached_property

from memhouse_extraction.validation.answers import Prompt, answered
from memhouse_extraction.validation.clauses import read
from memhouse_extraction.validation.doers import mark_doers
from memhouse_extraction.validation.languages import Languages
from memhouse_extraction.validation.moods import mark_moods
from memhouse_extraction.validation.quotation import mark_borrowed
from memhouse_extraction.validation.words import Word
from memhouse_extraction.window import Turn

REACH = 1000  # characters that are read on each side of the span, and of another cited turn


class Source:
    """A statement's supporting span, and the other turns that it cites."""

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
        self.text = turn.text[slice(*self.bounds)]
        self.words = self._read(turn, *self.bounds)
        mark_doers(self.words)

    @cached_property
    def focus(self) -> set[Word]:
        """The whole sentences that the span touches, so that it cannot leave out a "not"."""
        start, end = self.span
        touched = {word.sentence for word in self.words if word.start < end and start < word.end}
        return {word for word in self.words if word.sentence in touched}

    @cached_property
    def sentences(self) -> list[Word]:
        """The same words, in order."""
        return [word for word in self.words if word in self.focus]

    @cached_property
    def prompt(self) -> Prompt:
        """The cited question that the span answers."""
        if self._previous is None:
            return Prompt()
        return answered(self._previous, self.turn.text, self.sentences, self.languages, REACH)

    @cached_property
    def lent(self) -> list[Word]:
        """The question, the speaker's own other cited words, and the names that others used."""
        lent = list(self.prompt.words)
        asked = {word.start for word in lent}
        for other in self.others:
            words = self._read(other, max(0, len(other.text) - REACH), len(other.text))
            if other is self._previous:
                words = [word for word in words if word.start not in asked]
            own = other.speaker == self.turn.speaker
            lent += [word for word in words if own or word.capital]
        return lent

    def _read(self, turn: Turn, start: int, end: int) -> list[Word]:
        words = read(turn.text, self.languages, start, end)
        mark_moods(words, turn.text)
        mark_borrowed(words, turn.text)
        return words
