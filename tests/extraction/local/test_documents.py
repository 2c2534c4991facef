"""The local extractor keeps a document's plain facts, as whole sentences, and little else."""

from dataclasses import replace
from unittest.mock import Mock

import pytest

from tests.extraction.local.builders import kept, window

FACTS = [
    "Night shifts are paid at 1.25 times the day rate.",
    "If a van is damaged, the driver must call the depot within an hour.",
    "Lockers are emptied every Friday, except in August.",
    "Corvid bought the Tallinn factory in June 2021.",
]


def candidates(extractor, text, *, is_dated=True):
    plain = window(text, speaker=None)
    section = replace(plain.anchor, is_document=True, is_dated=is_dated)
    return kept(extractor, replace(plain, turns=(section,)))


def facts(extractor, text, **options):
    return [each.statement for each in candidates(extractor, text, **options)]


def test_a_handbooks_facts_are_kept_whole(extractor):
    text = f"Pay And Vans\n\n{FACTS[0]} Teamwork is vital. {FACTS[1]}\n\n{FACTS[2]}\n{FACTS[3]}"

    assert facts(extractor, text) == FACTS


def test_the_items_of_meeting_notes_need_no_full_stop(extractor):
    text = "- Ines will order 40 chairs for the Porto office\nDecision: the fee rises to $12."

    assert facts(extractor, text) == [
        "Ines will order 40 chairs for the Porto office.",
        "The fee rises to $12.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Licences Must Cover All 12 Sites",
        "Sales and results 30 06 2023",
        "12 Mill Lane, Leeds LS1 4BR",
        "Monitor | Costs are capped at £200.",
        "Figure 2. The Leeds depot has 12 bays.",
        "Okafor, D. (2021). Retention drives 40% of growth in Europe.",
        "All rights reserved. Prices may change without notice.",
        "and the Leeds depot has 12 bays.",
        "The Leeds depot has 12 bays for\nvans that are electric",
        "However, the fee is $12 a month.",
        "Myth: the fee is $12 a month.",
        "Today, word processors run on 3 billion phones.",
        "Today's laptops weigh 1 kg.",
    ],
)
def test_what_gives_no_fact(extractor, text):
    assert facts(extractor, text) == []


def test_not_just_is_never_cut_from_its_sequel(extractor):
    text = "The 2019 Leeds strike was not just about pay—Unite also wanted a 35-hour week."

    assert facts(extractor, text) in ([], [text])


def test_relative_dates_need_the_documents_own_date(extractor):
    text = "The board approved the Acme merger yesterday. The Leeds audit is on 12 June."

    assert facts(extractor, text) == [
        "The board approved the Acme merger on 3 March 2026.",
        "The Leeds audit is on 12 June 2026.",
    ]
    (undated,) = candidates(extractor, text, is_dated=False)
    assert (undated.statement, undated.relevant_from) == ("The Leeds audit is on 12 June.", None)


@pytest.mark.parametrize(
    "text", ["the wifi pw is hunter22", "Guests: the wifi password is swordfish99; ask Bram."]
)
def test_a_secret_is_found_outside_prose_too(extractor, text):
    assert {each.sensitivity for each in candidates(extractor, text)} == {"restricted"}


def test_a_sentence_that_cannot_stand_alone_is_not_embedded(extractor, monkeypatch):
    judge = Mock(wraps=extractor._worth.log_odds)
    monkeypatch.setattr(extractor._worth, "log_odds", judge)
    text = f"{FACTS[3]} It makes 40 vans a week. You must wear a badge there. This saves time."

    assert facts(extractor, text) == [FACTS[3]]
    assert judge.call_count == 1
