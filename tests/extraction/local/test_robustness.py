"""Large and malformed messages, and what the extractor costs before it is used."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.extraction.local.builders import statements, window

MEBIBYTE = 2**20
SCRAPS = """I i my We our She Her it It this Bram 's n't 'm have been keep bees sister and but not
    yesterday Friday since for six months , . ! ? " ` - : 😀 İ so when that went Just is the"""


@pytest.mark.parametrize("filler", ["The ferry was late again. ", "a", ".", "“a", "said "])
def test_the_end_of_the_largest_message_is_read(extractor, filler):
    text = filler * (MEBIBYTE // len(filler.encode()) - 30) + "\nMy locker is number 731."
    assert [fact.statement for fact in extractor.extract(window(text))] == [
        "Orla's locker is number 731."
    ]


def test_no_sentence_is_lost_between_batches(extractor):
    text = " ".join(f"I own locker {number}." for number in range(70))
    assert statements(extractor, text) == [f"Orla owns locker {number}." for number in range(70)]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(SCRAPS.split()), max_size=14).map(" ".join) | st.text())
def test_any_text_gives_exact_spans(extractor, text):
    assert all(fact.span and fact.span in text for fact in extractor.extract(window(text)))
