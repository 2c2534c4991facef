"""A statement set beside the text that should support it. The checks all read this."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from memhouse_dates import DatePhrase, find_dates
from memhouse_extraction.validation.mentions import Mention, mentions
from memhouse_extraction.validation.words import is_english
from memhouse_extraction.window import Peer, Span, Turn, Window

REACH = 1000  # characters that are read on each side of the span, and at each end of another turn


@dataclass
class Claim:
    """A statement, its supporting span, and the other turns that it relies on."""

    text: str
    turn: Turn
    span: Span
    context: tuple[Turn, ...]
    window: Window

    @cached_property
    def speaker(self) -> Peer | None:
        """The participant that first person in the span stands for."""
        speaker = self.turn.speaker
        return next((p for p in self.window.subjects if speaker and p.id == speaker.id), None)

    @cached_property
    def near_span(self) -> str:
        return self.turn.text[max(0, self.span[0] - REACH) : self.span[1] + REACH]

    @cached_property
    def sources(self) -> list[tuple[Turn, str]]:
        """Each turn that it relies on, with the part of its text that is read."""
        return [(self.turn, self.near_span), *((t, both_ends(t.text)) for t in self.context)]

    @cached_property
    def said(self) -> str:
        """All the text that it may draw on."""
        return "\n".join(text for _, text in self.sources)

    @cached_property
    def is_all_english(self) -> bool:
        """Whether it and its source are English, the one language that the checks read in full."""
        return is_english(self.text) and is_english(self.near_span)

    @cached_property
    def dates(self) -> list[DatePhrase]:
        return find_dates(self.text, self.turn.at)

    @cached_property
    def people(self) -> list[Mention]:
        """The participants that the statement names. "In April" names nobody."""
        peers = sorted(self.window.subjects, key=lambda peer: peer != self.speaker)
        found = mentions(self.text, peers, inflected=not self.is_all_english)
        return [each for each in found if not each.start or not self.is_in_a_date(each.start)]

    @cached_property
    def source_dates(self) -> list[list[DatePhrase]]:
        """The dates in each of `sources`, resolved against the time of its own turn."""
        return [find_dates(text, turn.at) for turn, text in self.sources]

    @property
    def name_spans(self) -> list[Span]:
        return [(mention.start, mention.end) for mention in self.people]

    def blanked(self, spans: Iterable[Span], filler: str = " ") -> str:
        """The statement, with the filler in place of each character in these spans."""
        characters = list(self.text)
        for start, end in spans:
            characters[start:end] = [filler] * len(characters[start:end])
        return "".join(characters)

    def names(self, peer: Peer | None) -> bool:
        return any(mention.peer == peer for mention in self.people)

    def is_in_a_date(self, offset: int) -> bool:
        return any(phrase.span[0] <= offset < phrase.span[1] for phrase in self.dates)

    def is_in_a_name(self, offset: int) -> bool:
        return any(mention.start <= offset < mention.end for mention in self.people)


def both_ends(text: str) -> str:
    """A text, without the middle of a long one."""
    return text if len(text) <= 2 * REACH else f"{text[:REACH]}\n{text[-REACH:]}"
