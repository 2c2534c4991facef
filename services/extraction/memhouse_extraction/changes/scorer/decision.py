"""Chooses which of a speaker's statements a passage replaces."""

import re
from collections.abc import Sequence
from datetime import datetime
from heapq import nlargest
from typing import NamedTuple

from memhouse_extraction.changes.scorer.features import Analysis
from memhouse_extraction.changes.scorer.guards import may_be_a_change, may_replace
from memhouse_extraction.changes.scorer.model import ChangeModel
from memhouse_extraction.changes.scorer.passages import MAX_LENGTH, passages
from memhouse_extraction.changes.scorer.wording import Wording, in_first_person
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.verbatim import is_meant
from memhouse_extraction.window import Span, Turn, Window

# These are in log-odds.
MIN_SCREEN = -2.0  # for a passage to be embedded
MIN_CHANGE = 0.0  # for it to be compared with the speaker's statements
CLEAR_CHANGE = 1.5  # the same in a long message, which has more chances to mislead
THRESHOLD = 1.5  # for it to replace one
VETO = -1.5  # below this, a match by the rules is dropped
MARGIN = 1.5  # a statement that scores this near to the best is its rival

MAX_MESSAGE_LENGTH = 4000  # a longer one is mostly pasted text
MAX_PASSAGES = 5  # embedded in one message
MAX_CANDIDATES = 8  # embedded for one passage
MAX_PLAIN_WORDS = 8
MOST_OF_IT = 0.7  # of a passage's words
CLEAR_TOPIC = 0.6
MAX_OTHER = 0.5  # the probability that a statement has none of the known topics
ONE_VALUED_SLOTS = frozenset({"home", "age", "weight", "rent", "salary"})
GIVEN_BY_EVENTS = ONE_VALUED_SLOTS | {"employer", "role", "vehicle", "phone", "tool", "name"}

_PART = re.compile(r"\w.*?(?=[.!:]+\s|$)")


class Lead(NamedTuple):
    """A passage that may tell of a change."""

    span: Span
    analysis: Analysis


def wording_of(statement: OwnStatement) -> Wording:
    return Wording(in_first_person(statement.text[: 2 * MAX_LENGTH], statement.speaker_name))


def leads_in(window: Window, model: ChangeModel) -> list[Lead]:
    """Only what a person sincerely says in their own turn counts."""
    anchor = window.anchor
    if not anchor.is_from_a_person or len(anchor.text) > MAX_MESSAGE_LENGTH:
        return []
    said = {span: Wording(anchor.text[slice(*span)]) for span in passages(anchor.text)}
    likeliest = nlargest(MAX_PASSAGES, said, key=lambda span: model.screen(said[span]))
    return [
        Lead(span, analysis)
        for span in sorted(likeliest)
        if (analysis := as_a_change(said[span], anchor.at, model))
        and (len(anchor.text) <= MAX_LENGTH or analysis.change >= CLEAR_CHANGE)
        and _is_meant_throughout(span, window)
    ]


def _is_meant_throughout(span: Span, window: Window) -> bool:
    """One part may frame another, or take it back: "my song so far: sold the truck. jk"."""
    parts = _PART.finditer(window.anchor.text, *span)
    return all(is_meant(window.anchor, each.span(), window, cautious=False) for each in parts)


def is_clear(lead: Lead) -> bool:
    """Whether it is worth keeping, though nothing that it replaces is known yet."""
    has_a_topic = lead.analysis.slots[1:].max() >= CLEAR_TOPIC
    return bool(has_a_topic or lead.analysis.change >= CLEAR_CHANGE)


def as_a_change(later: Wording, said_at: datetime, model: ChangeModel) -> Analysis | None:
    """Its analysis, if it may tell of a change. The cheaper tests come first."""
    if model.screen(later) < MIN_SCREEN or not may_be_a_change(later, said_at):
        return None
    analysis = model.analyse(later)
    return analysis if analysis.change >= MIN_CHANGE else None


def is_vetoed(earlier: Wording, span: Span, turn: Turn, model: ChangeModel) -> bool:
    """Whether the passage around the span is far from a replacement of the earlier words.

    The rules know a short, plain sentence better than the scorer does.
    """
    text = turn.text[:MAX_MESSAGE_LENGTH]
    around = (text[start:end] for start, end in passages(text) if start < span[1] and span[0] < end)
    old = model.analyse(earlier)
    long = (Wording(each) for each in around if len(each.split()) > MAX_PLAIN_WORDS)
    scores = [model.log_odds(old, model.analyse(each)) for each in long]
    return max(scores, default=0) < VETO


def tells_the_change(statement: Wording, earlier: Wording, lead: Lead, model: ChangeModel) -> bool:
    """Whether a statement from the lead says enough of it to stand in the earlier one's place."""
    said = {*lead.analysis.wording.content}
    if len(said.intersection(statement.content)) >= MOST_OF_IT * len(said):
        return True
    return model.log_odds(model.analyse(earlier), model.analyse(statement)) >= THRESHOLD


def _can_end(earlier: Analysis, model: ChangeModel) -> bool:
    """What happened stays true, unless it gave a value that has since changed, as a move does."""
    if earlier.slots[0] > MAX_OTHER:
        return False
    return not earlier.wording.is_past or model.slots[earlier.slots.argmax()] in GIVEN_BY_EVENTS


def replaced_by(later: Analysis, earlier: Sequence[Wording], model: ChangeModel) -> list[int]:
    """The positions of those that it replaces. If it could mean either of two, it means neither."""
    nearest = model.nearest(later, earlier, MAX_CANDIDATES)
    analyses = {
        n: model.analyse(earlier[n]) for n in nearest if may_replace(earlier[n], later.wording)
    }
    scores = {
        n: model.log_odds(each, later) for n, each in analyses.items() if _can_end(each, model)
    }
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < THRESHOLD:
        return []
    slot = analyses[best].slots.argmax()
    rivals = [
        n
        for n in scores
        if n != best and scores[n] > scores[best] - MARGIN and analyses[n].slots.argmax() == slot
    ]
    names = earlier[best].names
    if model.slots[slot] in ONE_VALUED_SLOTS:
        return [best, *(n for n in rivals if scores[n] >= THRESHOLD)]
    is_named = not names.isdisjoint(later.wording.content)
    if not is_named and any(
        names and earlier[n].names and not names & earlier[n].names for n in rivals
    ):
        return []
    return [best, *(n for n in rivals if scores[n] >= THRESHOLD and names & earlier[n].names)]
