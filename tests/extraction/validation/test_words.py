"""ASCII text is read by a faster path, which must find what the general one does."""

import pytest

from memhouse_extraction.changes.rules.terms import terms_in_order
from memhouse_extraction.validation.words import words_of

EVERY_ASCII_CHARACTER = "".join(f"Ab{chr(code)}9 " for code in range(128))


@pytest.mark.parametrize("split", [words_of, terms_in_order])
def test_ascii_text_has_the_same_words_as_it_has_beside_other_characters(split):
    assert split(EVERY_ASCII_CHARACTER) == split(f"{EVERY_ASCII_CHARACTER} ☃") != []


def test_a_term_loses_its_ending_but_never_its_first_letters():
    text = "swimming studying studies stopped moved class bus sing key city"

    assert terms_in_order(text) == [
        "swim",
        "stud",
        "stud",
        "stop",
        "mov",
        "lesson",
        "bus",
        "sing",
        "key",
        "cit",
    ]
