"""A statement set beside the text that should support it. The rules all read this."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from memhouse_dates import DatePhrase, find_dates
from memhouse_extraction.validation.acronyms import spelled_out
from memhouse_extraction.validation.clauses import clauses, read
from memhouse_extraction.validation.languages import Languages
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.scripts import THAI
from memhouse_extraction.validation.mentions import Mention, mentions
from memhouse_extraction.validation.moods import mark_moods
from memhouse_extraction.validation.source import Source
from memhouse_extraction.validation.words import Word
from memhouse_extraction.window import Peer, Turn, Window

_OPENING = 3


@dataclass
class Claim:
    """A statement's text and words, with its source and the conversation around it."""

    text: str
    words: list[Word]
    source: Source
    window: Window

    @classmethod
    def of(
        cls, statement: str, turn: Turn, span: tuple[int, int], cited: list[Turn], window: Window
    ) -> "Claim":
        languages = Languages(turn.text[slice(*span)], statement)
        source = Source(turn, span, cited, languages)
        words = read(statement, languages)
        mark_moods(words, statement)
        return cls(statement, words, source, window)

    @cached_property
    def speaker(self) -> Peer | None:
        """The participant that first person in the span stands for."""
        speaker = self.source.turn.speaker
        return next((p for p in self.window.subjects if speaker and p.id == speaker.id), None)

    @cached_property
    def dates(self) -> list[DatePhrase]:
        return find_dates(self.text, self.source.turn.at)

    @cached_property
    def date_words(self) -> set[Word]:
        spans = [phrase.span for phrase in self.dates]
        return {word for start, end in spans for word in self.words if start <= word.start < end}

    @cached_property
    def people(self) -> list[Mention]:
        """The participants that the statement names."""
        peers = sorted(self.window.subjects, key=lambda peer: peer != self.speaker)
        found = mentions(self.text, self.words, peers)
        return [mention for mention in found if mention.words[0] not in self.date_words]

    def names(self, peer: Peer | None) -> bool:
        return any(mention.peer == peer for mention in self.people)

    @cached_property
    def name_words(self) -> set[Word]:
        return {word for mention in self.people for word in mention.words}

    @cached_property
    def content(self) -> list[Word]:
        """The words that the source has to bear out. Dates and people have their own rules."""
        apart = self.name_words | self.date_words
        # A Thai letter is keyed with the one before it, which the source lacks if it ends a name.
        apart |= {w for last, w in pairwise(self.words) if last in apart and w.language is THAI}
        return [word for word in self.words if word.weight and word not in apart]

    @cached_property
    def echoes(self) -> dict[Word, list[Word]]:
        """The source's words for each word of content: those around the span, if there are any."""
        by_opening = defaultdict(list)
        for word in (*self.source.words, *self.source.lent):
            if word.weight or word.capital:
                by_opening[word.key[:_OPENING]].append(word)
        echoes = {}
        for word in self.content:
            if found := [w for w in by_opening[word.key[:_OPENING]] if alike(word, w)]:
                echoes[word] = [w for w in found if w in self.source.focus] or found
            elif word in self.acronyms:
                echoes[word] = [self.acronyms[word]]
        return echoes

    @cached_property
    def acronyms(self) -> dict[Word, Word]:
        """The acronym in the span that each word helps to spell out."""
        return dict(spelled_out(self.words, self.source.sentences, self.source.turn.text))

    @property
    def is_from_a_document(self) -> bool:
        return self.source.turn.speaker is None

    @cached_property
    def used(self) -> set[Word]:
        """The source's words that the statement takes up."""
        return {echo for echoes in self.echoes.values() for echo in echoes}

    @cached_property
    def predicate(self) -> list[Word]:
        """What follows the name of the first participant, unless it is only a possessive."""
        if not self.people:
            return []
        name = self.people[0].words[-1]
        possessive = self.text[name.start : name.end + 1].rstrip().endswith(("'s", "’s", "'", "’"))
        return [] if possessive else self.words[name.position + 1 :]

    @cached_property
    def nearest_clause(self) -> list[Word]:
        """The clause of the supporting turn that shares most with the statement."""
        weights = {echo: word.weight for word, found in self.echoes.items() for echo in found}
        return max(
            clauses(self.source.words),
            key=lambda clause: sum(weights.get(word, 0.0) for word in clause),
            default=[],
        )


def alike(one: Word, other: Word) -> bool:
    """Whether two words look like forms of one, as "paint" and "painter" do."""
    if one.key == other.key:
        return True
    if one.text[0].isdecimal():
        return False
    shorter = min(len(one.key), len(other.key))
    english = one.language is ENGLISH
    needed = max(4, min(shorter, 6)) if english else max(3, min(shorter - 1, 5))
    return shorter >= needed and one.key[:needed] == other.key[:needed]
