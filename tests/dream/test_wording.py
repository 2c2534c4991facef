"""Which wordings are duplicates, and which name a member of a set."""

import pytest

from memhouse_governance.dream.dedup_key import canonical_form
from memhouse_governance.dream.list_statements import aggregate_statement, parse_membership


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Orla lives in Cork.", "Orla currently resides in Cork"),
        ("Orla doesn’t eat meat.", "Orla does not eat meat."),
        ("Orla has two cats.", "Orla has 2 cats."),
        ("Orla works at Acme.", "Orla is employed by Acme."),
        ("Orla has a dog called Rex.", "Orla has got a dog named Rex."),
        ("Orla's favourite colour is red.", "Orla's favorite color is red!"),
        ("The office is in Galway.", "Office is in Galway."),
        ("Orla likes jazz.", "Orla really enjoys jazz too."),
        ("Orla likes jazz, and folk.", "Orla likes jazz and folk."),
        ("Dr. Lee reads “Emma.”", "Dr Lee reads Emma"),
        ("Orla works part-time, too.", "Orla works part time."),
        ("Zoe\u0301 lives in Cork.", "Zo\u00e9 lives in Cork."),
        ("田中さんは東京に住んでいます。", "田中さんは東京に住んでいます"),
    ],
)
def test_duplicates(one, other):
    assert canonical_form(one) == canonical_form(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Orla has two cats.", "Orla has three cats."),
        ("Orla ran 1.5 km.", "Orla ran 15 km."),
        ("Orla ran 1.5 km.", "Orla ran 1,5 km."),
        ("The dose is .5 mg.", "The dose is 5 mg."),
        ("The freezer is at -5 degrees.", "The freezer is at 5 degrees."),
        ("The balance is -$500.", "The balance is $500."),
        ("The code must be != 0.", "The code must be = 0."),
        ("Orla has O- blood.", "Orla has O blood."),
        ("Orla got an A-.", "Orla got an A."),
        ("Orla works days 3 - 5.", "Orla works days 3, 5."),
        ("Orla knows Mary Jane and Tom.", "Orla knows Mary, Jane and Tom."),
        ('The bolt is 5" long.', "The bolt is 5 long."),
        ("Orla uses .NET.", "Orla uses NET."),
        ("Orla paid $20.", "Orla paid €20."),
        ("Orla owns 5% of Acme.", "Orla owns 5 of Acme."),
        ("Orla starts at 10:30.", "Orla starts at 1030."),
        ("Orla has one cat.", "Orla has a cat."),
        ("Orla lives in Cork.", "Orla lives in York."),
        ("Orla knows Jose.", "Orla knows José."),
        ("Orla knows Ann.", "Orla knows Anne."),
        ("Orla writes C.", "Orla writes C++."),
        ("Orla likes The Who.", "Orla likes Who."),
        ("Orla likes Love Actually.", "Orla likes Love."),
        ("Orla owes Bram.", "Bram owes Orla."),
        ("Orla married on 2020-05-06.", "Orla married on 2020-06-05."),
        ("Orla swims on Monday.", "Orla swims on Mondays."),
        ("Orla eats meat.", "Orla does not eat meat."),
        ("Orla eats meat.", "Orla no longer eats meat."),
        ("Orla does not really like jazz.", "Orla does not like jazz."),
        ("Orla is happy.", "Orla is unhappy."),
        ("Orla lives in Cork.", "Orla lived in Cork."),
        ("Orla works at night.", "Orla works for night."),
        ("Orla called Bram.", "Orla named Bram."),
        ("Orla isst Fleisch.", "Orla isst kein Fleisch."),
        ("他喜欢猫。", "他不喜欢猫。"),
        ("Orla is in room 1 2.", "Orla is in room 12."),
    ],
)
def test_a_number_a_name_a_date_or_a_negation_keeps_them_apart(one, other):
    assert canonical_form(one) != canonical_form(other)


@pytest.mark.parametrize(
    ("form", "aggregate"),
    [
        ("Melanie has a pet named {}.", "Melanie has pets named Bailey, Mr Tibbs and Zoë."),
        ("Mary Ann also has a puppy called {}", "Mary Ann has puppies named {}."),
        ("Orla has another guinea pig named {}.", "Orla has guinea pigs named {}."),
        ("Orla has a child named {}.", "Orla has children named {}."),
        ("The team has a bus named {}.", "The team has buses named {}."),
    ],
)
def test_members_are_listed_once_each(form, aggregate):
    members = [parse_membership(form.format(n)) for n in ("Zoë", "Bailey", "Mr Tibbs", "Bailey")]

    assert aggregate_statement(members) == aggregate.format("Bailey, Mr Tibbs and Zoë")
    assert aggregate_statement(members[1::2]) is None


@pytest.mark.parametrize(
    "statement",
    [
        "Orla had a pet named Rex.",
        "Orla has no pet named Rex.",
        "Orla no longer has a pet named Rex.",
        "Orla has a pet not named Rex.",
        "Orla has a pet named Rex who died.",
        "Orla has a friend in Cork named Bram.",
        "Orla has a box of tools named Rex.",
        "Orla has a pet named after Rex.",
        "Orla has pets named Rex and Tom.",
    ],
)
def test_other_wordings_name_no_member(statement):
    assert parse_membership(statement) is None
