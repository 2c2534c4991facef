"""Whatever a model or a user writes, the validator gives a verdict."""

from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhouse_dates import find_dates
from memhouse_extraction.candidate import Proposal
from memhouse_extraction.validation import MAX_SPAN_LENGTH, MAX_STATEMENT_LENGTH, Refusal
from tests.extraction.validation.builders import KEPT, judge, outcome, person, turn

PIECES = (
    "I my Orla Bram not n't bees keep for in two 2 ٣ ² 1,000 months ago last May 2020 - \" ' > : "
    "? . if said İ ß ﷺ ー 々 我 不 十 は ない ไม่ เ 안 J' \u0301 \u200d yesterday have had"
)
texts = st.builds(
    str.join,
    st.sampled_from([" ", ""]),
    st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3), max_size=12),
)
moments = st.datetimes(timezones=st.just(UTC))
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@quick
@given(texts, texts, texts, moments, st.none() | texts)
def test_a_kept_statement_has_its_span_in_a_cited_turn(said, extra, name, at, start):
    speaker = person(name or "Orla", "u1")
    statement = f"{speaker.name} {said} {extra}"
    verdict = judge([turn(said, speaker, at=at)], statement, speaker=speaker, relevant_from=start)
    assert isinstance(verdict, Proposal | Refusal)
    if isinstance(verdict, Proposal):
        assert said[slice(*verdict.citations[0].span)] == said.strip()


@quick
@given(texts, moments)
def test_date_phrases_are_ordered_and_within_the_text(text, at):
    edges = [edge for phrase in find_dates(text, at) for edge in phrase.span]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


@pytest.mark.parametrize("filler", ["The ferry was late. ", "“", " '", "\n", "said a:", "1", "我"])
def test_a_fact_at_the_end_of_a_huge_message(filler):
    said = filler * (2**20 // len(filler.encode())) + "\n\nI keep bees."
    assert outcome(said, "Orla keeps bees.", span="I keep bees") == KEPT


def test_length_limits():
    assert outcome("I keep bees.", "x" * (MAX_STATEMENT_LENGTH + 1)) == "too_long"
    assert outcome("I keep bees. " * MAX_SPAN_LENGTH, "Orla keeps bees.") == "too_long"
