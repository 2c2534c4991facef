"""A model's label is raised where a statement plainly tells a secret or a private matter."""

import pytest

from memhouse_extraction.llm.contract import FULL
from tests.extraction.local.builders import window


def label(statement, claimed="internal", said=None, **options):
    fields = {
        "statement": statement,
        "span": said or statement,
        "source_ids": ["m1"],
        "subject": None,
        "kind": "fact",
        "confidence": "stated",
        "sensitivity": claimed,
        "target": "scope",
        "relevant_from": None,
        "relevant_until": None,
    }
    return FULL.validate(fields, window(said or statement, **options)).sensitivity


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
        "Wren's password was stolen.",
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


@pytest.mark.parametrize(
    "statement",
    [
        "Wren's password is hunter2.",
        "The wifi password is sunshine.",
        "The passphrase is correct horse battery staple.",
        "The password for the staging database is swordfish.",
        "The root password was changed to tangerine.",
        "The admin password is expired2024.",
        "The door code is 4711.",
        "Wren’s PIN is 1984.",
        "The API key: `abcdefgh`.",
        "The token is a81f3c.",
        "Staging accepts the password hunter2 on weekdays.",
        "Wren uses hunter2 as the wifi password.",
        "Billing uses sk-live-abcdefghijkl.",
        "Staging is at postgres://app:tangerine@db/app.",
        "The company card is 4111 1111 1111 1111.",
        "Billing charges 5555 5555 5555 4444 12/28.",
        "Billing charges 378282246310005.",
        "Refunds go to DE89 3704 0044 0532 0130 00.",
        "The API key that the staging cluster has had since the move is 507f1f77bcf86cd799439011.",
    ],
)
def test_a_secret_is_restricted_whoever_tells_it(statement):
    assert {label(statement, claimed) for claimed in ("internal", "personal")} == {"restricted"}
    assert label(statement, speaker=None) == "restricted"


@pytest.mark.parametrize(
    "statement",
    [
        "The API key is passed in a header.",
        "The password is in the vault.",
        "A password is required for staging.",
        "Passwords are at least 12 characters long.",
        "Access tokens are valid for 3600 seconds.",
        "The auth service issues refresh tokens to clients.",
        "The key is consistency.",
        "The fix is in commit 3f786850e387550fdab836ed7e6dc881de23001b.",
        "Order 112-4839201-7730214 arrived damaged.",
        "The parcel's tracking number is 449044304137821.",
        "The handbook's ISBN is 978-0-13-468599-1.",
        "The help desk answers on +49 151 2345 6789.",
        "The broken record is 507f1f77bcf86cd799439011.",
        "The failed job is 01ARZ3NDEKTSV4RRFFQ69G5FAV.",
    ],
)
def test_talk_of_a_secret_is_not_one(statement):
    assert label(statement, speaker=None) == "internal"


def test_a_secret_that_only_the_supporting_words_have_is_restricted():
    said = "The wifi has a new password: hunter2"

    assert label("The wifi has a new password.", said=said) == "restricted"
