"""Decides which of a speaker's earlier statements their later ones replace."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Literal

from memhouse_extraction.changes.rules import endings, new_values
from memhouse_extraction.changes.rules.attributes import Attribute, attributes_of
from memhouse_extraction.changes.rules.cues import needs_context
from memhouse_extraction.changes.rules.instructions import instruction_in, withdraws
from memhouse_extraction.changes.rules.reading import Reading, read
from memhouse_extraction.changes.rules.terms import names_in, terms
from memhouse_extraction.changes.rules.topics import count_shared_topics, topics_of
from memhouse_extraction.own_statement import OwnStatement, Replacement

# "My dog died" replaces what was said of a dog only if there is just one that it can mean.
Match = Literal["certain", "if_alone"]

LATE_NEWS = timedelta(days=31)  # a change may be dated this long before the word that it replaces


class _Parsed:
    """A statement's parts, each worked out at most once."""

    def __init__(self, statement: OwnStatement) -> None:
        self.statement = statement
        self.instruction = instruction_in(statement.text)

    @cached_property
    def reading(self) -> Reading:
        return read(self.statement)

    @cached_property
    def can_replace(self) -> bool:
        reading = self.reading
        is_unconfirmed = needs_context(reading) and self.statement.cue != "change"
        return reading.holder is not None and reading.is_actual and not is_unconfirmed

    @cached_property
    def attributes(self) -> list[Attribute]:
        return attributes_of(self.reading)

    @cached_property
    def ending(self) -> endings.Ending | None:
        return endings.ending_of(self.reading)


def replacements_among(pairs: Iterable[Replacement]) -> list[Replacement]:
    """The pairs in which the later statement replaces the earlier."""
    parse = cache(_Parsed)
    found, doubtful = [], defaultdict(list)
    for pair in _with_shared_topics(list(pairs), parse):
        match _match(parse(pair.later), parse(pair.earlier)):
            case "certain":
                found.append(pair)
            case "if_alone":
                doubtful[pair.later].append(pair)
    for rivals in doubtful.values():
        names = [each for pair in rivals if (each := names_in(parse(pair.earlier).reading.text))]
        # "Has a dog" and "the dog is called Rex" are about one dog; Rex and Bo are two.
        if len(rivals) == 1 or (names and frozenset.intersection(*names)):
            found += rivals
    return found


def _with_shared_topics(
    pairs: Sequence[Replacement], parse: Callable[[OwnStatement], _Parsed]
) -> list[Replacement]:
    """Drop most of a long memory in one pass, before any of it is parsed."""
    by_later, unrelated = defaultdict(list), set[Replacement]()
    for pair in pairs:
        by_later[pair.later].append(pair)
    for later, own in by_later.items():
        if not parse(later).instruction:
            topics = topics_of(later.text) - terms(later.speaker_name)
            counts = count_shared_topics(topics, [pair.earlier.text for pair in own])
            unrelated.update(pair for pair, count in zip(own, counts, strict=True) if not count)
    return [pair for pair in pairs if pair not in unrelated]


def _match(later: _Parsed, earlier: _Parsed) -> Match | None:
    if later.instruction or earlier.instruction:
        both = later.instruction and earlier.instruction
        return "certain" if both and withdraws(later.instruction or "", both) else None
    if not _are_comparable(later, earlier):
        return None
    new, old = later.reading, earlier.reading
    if old.is_past and later.statement.cue != "correction" and not _gives_current_value(earlier):
        return None  # what happened stays true
    if later.ending and endings.ends(later.ending, new, old, earlier.attributes):
        is_named = later.ending.thing & (names_in(old.predicate) | names_in(new.predicate))
        return "certain" if is_named else "if_alone"
    if not old.is_past and endings.reverses(new, old):
        return "certain"
    if endings.ends_by_event(new, old):
        return "if_alone"
    return None if new.is_addition or old.is_addition else _match_values(later, earlier)


def _gives_current_value(event: _Parsed) -> bool:
    """True of "moved to Austin last week", but not of "moved to Hong Kong in 1994"."""
    reading = event.reading
    is_news = not _is_before(reading, event.statement.said_at - 3 * LATE_NEWS)
    return bool(event.attributes) and reading.is_actual and is_news


def _is_before(reading: Reading, moment: datetime) -> bool:
    return reading.dated is not None and reading.dated < (moment.year, moment.month)


def _match_values(later: _Parsed, earlier: _Parsed) -> Match | None:
    for new in later.attributes:
        for old in earlier.attributes:
            if new_values.takes_the_place(new, old, later.reading, earlier.reading):
                is_vague = new.key != old.key or new_values.is_one_of_several(new)
                return "if_alone" if is_vague else "certain"
    return "if_alone" if new_values.fills_the_same_slot(later.reading, earlier.reading) else None


def _are_comparable(later: _Parsed, earlier: _Parsed) -> bool:
    new = later.reading
    if not later.can_replace:  # so the earlier one need not be read
        return False
    old, said_at = earlier.reading, earlier.statement.said_at
    return not (old.holder is None or old.is_compound or _is_before(new, said_at - LATE_NEWS))
