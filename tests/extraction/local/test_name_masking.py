"""The sensitivity classifier sees one placeholder for every name."""

import pytest

from memhouse_extraction.local.name_masking import mask_names
from memhouse_extraction.local.parser import Parser
from memhouse_models.downloads import spacy_model


@pytest.fixture(scope="module")
async def parser():
    return Parser(await spacy_model())


@pytest.mark.parametrize(
    ("statement", "masked"),
    [
        ("Fatima owns the API.", "Sam owns the API."),
        ("Nico's code is slow.", "Sam's code is slow."),
        ("Élodie O'Brien reports to Jean-Luc.", "Sam reports to Sam."),
        ("April leads the audit in June.", "Sam leads the audit in June."),
        ("Refunds take five days.", "Refunds take five days."),
        ("Deliveries come on Mondays.", "Deliveries come on Mondays."),
        ("Standup is at 9:30.", "Standup is at 9:30."),
    ],
)
def test_names_are_masked_and_other_capitals_are_not(parser, statement, masked):
    assert mask_names(statement, parser) == masked


@pytest.mark.parametrize("name", ["orla", "JJ", "user_17", "Anna de Vries", "美玲", "a.b (ops)"])
def test_a_participant_is_masked_however_the_name_is_written(parser, name):
    assert mask_names(f"{name} owns the floral range.", parser, [name]) == (
        "Sam owns the floral range."
    )
