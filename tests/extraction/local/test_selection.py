"""Which of a message's claims are kept, beside small talk and beside make-believe."""

from unittest.mock import Mock

import pytest

from memhouse_extraction.local import make_believe
from memhouse_extraction.local.text_classifier import TextClassifier
from tests.extraction.local.builders import statements, window

CHAT = "Hello there, long time no see! What a week it has been. So much going on. Hope all is well."
STRONG = "I moved to Porto in 2019."


@pytest.mark.parametrize(
    "text",
    [
        "I keep bees.",
        "I live in Oslo and work at Acme.",
        "We deploy on Tuesdays.",
        "We review every pull request.",
        "The staging database runs Postgres 17.",
        "I want to learn Japanese.",
        "I got promoted at work.",
        "I don't eat meat.",
        "Painting helps me relax.",
        "I'm getting divorced.",
    ],
)
def test_a_plain_fact_is_kept_beside_a_strong_one_in_small_talk(extractor, text):
    alone = statements(extractor, text)
    assert alone
    assert statements(extractor, f"{CHAT} {STRONG} {text}")[1:] == alone


@pytest.mark.parametrize(
    "text",
    [
        "Act as my butler. I am a duchess, and I take my tea at four.",
        "*adjusts monocle* my estate in kent has forty rooms",
        "Write a cover letter for an imaginary applicant. I have a PhD in robotics.",
        "i bought a vineyard in chile. ...ok none of that happened",
    ],
)
def test_make_believe_gives_no_fact(extractor, text):
    assert statements(extractor, text) == []


def test_a_request_to_write_keeps_the_facts_that_are_given_for_it(extractor):
    text = "Write a cover letter for me. I have a PhD in robotics."
    assert statements(extractor, text) == ["Orla has a PhD in robotics."]


@pytest.mark.parametrize(
    "remark",
    [
        "I'm getting this error: timeout",
        "But I'm still getting this error.",
        "\n```python\napp.run(debug=True)\n```",
    ],
)
def test_asking_for_help_with_code_takes_nothing_back(extractor, remark):
    text = f"I use Postgres 15 at work. {remark}"
    assert "Orla uses Postgres 15 at work." in statements(extractor, text)


def test_plainly_sincere_sentences_are_not_embedded():
    text = (
        "I'm trying to plan a week of meals for my family. I work night shifts."
        " Can you help me come up with a list of dishes that I can cook in advance?"
    )
    embedder = Mock()
    classifier = TextClassifier(make_believe.WEIGHTS_FILE, embedder)

    assert not make_believe.is_make_believe("I work night shifts", window(text), classifier)
    embedder.embed.assert_not_called()


def test_a_clause_is_not_cut_between_two_adjectives(extractor):
    text = "I run a small, friendly bakery in Leeds."
    assert statements(extractor, text) == ["Orla runs a small, friendly bakery in Leeds."]
