"""A model's label is raised to personal where a conversation plainly tells a private matter."""

import pytest

from memhouse_extraction.llm.contract import FULL
from tests.extraction.local.builders import window


def label(statement, claimed="internal", **options):
    fields = {
        "statement": statement,
        "span": statement,
        "source_ids": ["m1"],
        "subject": None,
        "kind": "fact",
        "confidence": "stated",
        "sensitivity": claimed,
        "target": "scope",
        "relevant_from": None,
        "relevant_until": None,
    }
    return FULL.validate(fields, window(statement, **options)).sensitivity


@pytest.mark.parametrize("claimed", ["public", "internal"])
@pytest.mark.parametrize(
    "statement",
    [
        "Wren is on a performance improvement plan.",
        "Orla's wife left in March.",
        "Orla’s date of birth is 4 May 1990.",
        "Orla has endometriosis.",
        "Rohan has been drinking a lot since the layoff.",
        "Dana complained about Tom.",
        "Émile earns 90k.",
        "The new hire has epilepsy.",
        "Wren's password is hunter2.",
    ],
)
def test_a_private_matter_is_raised(statement, claimed):
    assert label(statement, claimed) == "personal"


@pytest.mark.parametrize(
    "statement",
    [
        "Orla keeps bees.",
        "Orla lives in Ghent.",
        "Orla works at Stripe.",
        "Melanie has a pet named Bailey.",
        "Orla owns the billing service.",
        "The sick leave policy gives ten days.",
        "Salary bands are published in the handbook.",
        "Customer complaints go to the support queue.",
    ],
)
def test_a_neutral_statement_or_a_policy_is_left_alone(statement):
    assert label(statement) == "internal"


@pytest.mark.parametrize("claimed", ["personal", "restricted"])
@pytest.mark.parametrize("statement", ["Orla has asthma.", "The deploy runs on Fridays."])
def test_a_label_is_never_lowered(statement, claimed):
    assert label(statement, claimed) == claimed


def test_a_document_keeps_the_models_label():
    assert label("Wren is on a performance improvement plan.", speaker=None) == "internal"
