"""The rules that read a message itself: bare corrections and requests to forget."""

from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import pytest

from memhouse_extraction.changes import rules
from memhouse_extraction.changes.proposals import in_known_words
from memhouse_extraction.window import Peer, Turn, Window
from tests.changes.test_rules import MAY, own, rows
from tests.support.client import statements
from tests.support.dreams import on

DANA = Peer(uuid4(), "dana", "Dana")


def window(*texts, speaker=DANA, role="user"):
    turns = [
        Turn(uuid4(), f"m{n}", speaker, role, MAY + timedelta(minutes=n), text)
        for n, text in enumerate(texts)
    ]
    return Window(tuple(turns), (DANA,), frozenset())


def mended(message, *known):
    found = rules.corrected(window("I said so.", message), list(map(own, known)))
    return [proposal.statement for proposal, _ in found]


@rows("""
D is allergic to peanuts | sorry I meant cashews, not peanuts | D is allergic to cashews
D is allergic to peanuts | sorry I meant cashews | D is allergic to cashews
D works in the billing team | sorry not billing, payroll. long day | D works in the payroll team
D injured her left knee | Right knee, sorry. Not the left. | D injured her right knee
D's zip code is 97214 | *97241 | D's zip code is 97241
D's budget is $500 | Actually, make that $700. | D's budget is $700
D's sister lives in Bern | Oops, I meant Basel. | D's sister lives in Basel
D's email is a@b.example | typo!! its c@b.example | D's email is c@b.example
""")
def test_a_bare_correction_mends_the_statement(row):
    known, message, expected = row.split(" | ")

    assert mended(message, known, "D keeps bees") == [own(expected).text]


@rows("""
D has 2 kids | Sorry, I meant to ask about 3 recipes
D has 2 kids | sorry, 3
D is 43 and weighs 80 kg | typo, 34
D likes tea | coffee, not tea
D likes tea | sorry I meant coffee, not milk
D likes tea | "sorry I meant coffee, not tea"
""")
def test_an_unclear_correction_mends_nothing(row):
    known, message = row.split(" | ")

    assert mended(message, known) == []


def test_a_correction_that_fits_two_statements_mends_neither():
    assert mended("I meant cashews, not peanuts", "D grows peanuts", "D hates peanuts") == []


def test_a_mended_statement_keeps_its_labels():
    known = replace(own("D is allergic to peanuts"), sensitivity="restricted")
    said = window("sorry I meant cashews, not peanuts")

    [(proposal, mistaken)] = rules.corrected(said, [known])

    assert (mistaken, proposal.sensitivity, proposal.kind) == (known, "restricted", "fact")
    assert (proposal.support, proposal.cue) == ("verbatim", "correction")
    assert proposal.citations[0].span == (0, len(said.anchor.text))


@pytest.mark.parametrize(("days_before", "label"), [(0, "internal"), (3, "personal")])
def test_a_statement_from_another_conversation_is_mended_in_private(days_before, label):
    said_at = MAY - timedelta(days_before)
    known = replace(own("D leads the billing team"), sensitivity="internal", said_at=said_at)

    [(proposal, _)] = rules.corrected(window("Hi all", "oops, payroll not billing"), [known])

    assert proposal.sensitivity == label


def test_a_restated_secret_stays_restricted():
    known = replace(own("D's door opens with 4417"), sensitivity="restricted")
    [(proposal, _)] = rules.corrected(window("I said so.", "typo, 4471"), [known])

    restated = in_known_words(replace(proposal, sensitivity="internal"), known)

    assert restated.sensitivity == "restricted"


KNOWN = {
    "salary": own("D's salary is 140k"),
    "wife": own("D's wife's salary is 90k"),
    "dog": own("D's dog is called Biscuit"),
    "allergy": own("D is allergic to dogs"),
    "address": own("D's address is 4 Dock Street"),
    "email": own("D's email address is d@b.example"),
    "home": own("D lives in Oslo"),
}


def forgotten(said):
    requests = [said.anchor.text[slice(*span)] for span in rules.forget_requests(said)]
    targets = [t for each in requests for t in rules.forget_targets(each, [*KNOWN.values()], said)]
    return [name for name, statement in KNOWN.items() if statement in targets]


@rows("""
forget what I told you about my salary | salary
Can you forget how much I make? | salary
please forget that I have a dog | dog
Delete my address from your memory. | address
forget where I live | address home
Purge my salary from your memory. | salary
clear my address from your memory | address
Forget my salary and my email address, please. | salary email
""")
def test_a_clear_request_finds_its_targets(row):
    message, names = row.split(" | ")

    assert forgotten(window(message)) == names.split()


def test_a_request_finds_a_note_that_leaves_out_its_person():
    request, texts = "forget my salary", ("Salary is 140k", "Wife's salary is 90k")
    notes = [replace(own(text), is_about_speaker=False) for text in texts]

    assert rules.forget_targets(request, notes, window(request)) == notes[:1]


def test_what_was_just_said_is_what_the_turn_before_gave():
    request, fresh, stale = "forget what I just said", own("D gambles"), own("D sings", days=-1)

    assert rules.forget_targets(request, [fresh, stale], window("I gamble.", request)) == [fresh]
    assert rules.forget_targets(request, [stale], window("Tell me a joke.", request)) == []


@rows("""
Actually, forget I said that.
omg pretend i never said that. delete it
please forget it
that wasnt mine to share, please forget it and never bring it up
Clear that from your memory.
""")
def test_a_statement_can_be_taken_back_in_the_next_turn(row):
    fresh, stale = own("D gambles"), own("D sings", days=-1)
    said = window("I gamble.", row)

    [request] = [row[slice(*span)] for span in rules.forget_requests(said)]

    assert rules.forget_targets(request, [fresh, stale], said) == [fresh]
    assert rules.forget_targets(request, [fresh, stale], window(row)) == []


@pytest.mark.parametrize(
    ("message", "said_before"),
    [
        ("please forget it", ["D gambles", "D sings"]),
        ("My boss shouted at me, delete that from your memory", ["D gambles"]),
    ],
)
def test_it_must_have_one_meaning(message, said_before):
    said, known = window("I said so.", message), list(map(own, said_before))

    [request] = [message[slice(*span)] for span in rules.forget_requests(said)]

    assert rules.forget_targets(request, known, said) == []


@rows("""
Don't forget that I have a dog
I always forget my address
forget it
forget my salary for a sec
Forget my dog, what about cats?
Did you forget where I live?
Remove my address from the letter.
How do I make my phone forget my address?
If I ever leave, forget my address.
don't remember my address
A customer wrote: "Please forget my address."
> please forget my address
Please forget my address. Just kidding!
Forget what I said about the weather.
""")
def test_other_uses_of_the_words_forget_nothing(row):
    assert forgotten(window(row)) == []


@pytest.mark.parametrize(
    "author", [{"speaker": None}, {"speaker": replace(DANA, is_agent=True)}, {"role": "tool"}]
)
def test_only_a_person_can_ask_or_correct(author):
    assert rules.forget_requests(window("please forget my salary", **author)) == []
    assert not rules.is_bare_correction(window("I meant tea, not coffee", **author).anchor)


@pytest.mark.parametrize("unit", ["forget my ", "sorry, ", "1", "a", "my a ", " "])
def test_a_huge_message_is_read_in_linear_time(unit):
    text = unit * (2**20 // len(unit))

    assert rules.forget_requests(window(text)) == rules.corrected(window(text), []) == []
    assert rules.cue_of(replace(own("D"), text=text), text[:1000]) is None
    rules.may_tell_of_a_change(text)
    rules.topics_of(text)


CONVERSATIONS = [
    ("I live in Denver.", "I moved to Austin last week!", "Denver", "Austin"),
    ("I work at Stripe as a designer.", "I quit Stripe, I work at Figma now", "designer", "Figma"),
    ("I love sushi.", "I don't like sushi anymore tbh", "loves", "not like sushi"),
    ("My dog is called Rex.", "actually that's wrong, my dog is called Waffles", "Rex", "Waffles"),
    ("I'm allergic to peanuts.", "sorry I meant cashews, not peanuts", "peanuts", "cashews"),
    ("I'm dating Owen.", "Owen and I broke up", "dating", "broke up"),
    ("My salary is 140k.", "forget what I told you about my salary", "salary", ""),
    ("My dog is called Biscuit.", "please forget that I have a dog", "dog", ""),
]


@pytest.mark.parametrize(("first", "second", "old", "new"), CONVERSATIONS)
async def test_ordinary_changes_take_effect_with_no_model(account, first, second, old, new):
    await account.admin.call("PUT", "models/ingest_extractor", provider="local")
    await account.extract(first, **on("2026-01-10"))
    assert old in str(statements(await account.knowledge()))

    await account.extract(second, **on("2026-02-20"))

    current = str(statements(await account.knowledge()))
    assert (old in current, new in current) == (False, True)
