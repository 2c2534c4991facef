"""Statements that have the source's words, and may or may not have its meaning."""

import pytest

from tests.extraction.validation.builders import AGENT, BRAM, judge, outcome, table, turn

CONTRAST = table("""
My daughter Niamh is at Trinity. | Orla's son Niamh is at Trinity. | unsupported
Dad passed away. | Orla's father passed away. | kept
I sold my car. | Orla bought a car. | unsupported
I take 20mg of iron daily. | Orla takes 20 milligrams of iron every day. | kept
I take 20mg of iron daily. | Orla takes 20 g of iron daily. | unsupported
I take 20mg of iron daily. | Orla takes 20mg of iron weekly. | unsupported
""")

PAIRING = table("""
I prefer tea to coffee. | Orla prefers tea over coffee. | kept
I prefer tea to coffee. | Orla prefers coffee over tea. | unsupported
I report to Priya. | Priya reports to Orla. | unsupported
I married Dana. | Dana married Orla. | kept
I'm from Cork but live in Berlin. | Orla lives in Cork. | unsupported
I married in 2015 and moved in 2018. | Orla moved in 2015. | unsupported
I have lived in Porto and in Lisbon. | Orla has lived in Lisbon. | kept
My kids are Finn (7) and Aoife (4). | Orla's child Finn is 4. | unsupported
""")

LITERALS = table("""
My email is o.b@example.com | Orla's email address is o.b@example.com. | kept
My email is o.b@example.com | Orla's email address is o.c@example.com. | unsupported_name
I build with `make -j4 all`. | Orla builds with `make all -j4`. | unsupported_name
My rent is $900. | Orla's rent is 900 dollars. | kept
My rent is $900. | Orla's rent is €900. | unsupported_number
I swim at 9:30am. | Orla swims at 9:30 pm. | unsupported_number
""")

ADDITIONS = table("""
I live in Porto. | Orla lives in Porto and works as a dentist. | unsupported
I teach art at a school in Leeds. | Orla teaches physics at a school in Leeds. | unsupported
""")

REVERSALS = table("""
I love cats. | Orla hates cats. | negation_changed
I gave up coffee. | Orla drinks coffee. | negation_changed
I gave up coffee. | Orla no longer drinks coffee. | kept
I'm unhappy with my job. | Orla is not happy with her job. | kept
I'm unhappy with my job. | Orla is happy with her job. | negation_changed
I rarely watch TV. | Orla watches TV. | negation_changed
I work hard on my shop. | Orla works on her shop. | kept
I take tea rather than coffee. | Orla takes coffee. | negation_changed
""")

WISHES = table("""
I want to learn Japanese. | Orla speaks Japanese. | not_asserted
I want to learn Japanese. | Orla is interested in learning Japanese. | kept
I might move to Lisbon. | Orla is moving to Lisbon. | not_asserted
I'd love to get a dog. | Orla has a dog. | not_asserted
I'm going to the gym every day. | Orla goes to the gym every day. | kept
I used to live in Cork. | Orla lives in Cork. | not_asserted
I used to live in Cork. | Orla lived in Cork. | kept
Let's say I own a yacht. | Orla owns a yacht. | not_asserted
""")

DOERS = table("""
I live in Porto and my brother lives in Oslo. | Orla lives in Oslo. | wrong_subject
Me and my wife moved to Leeds. | Orla moved to Leeds. | kept
Tom says he is moving to Leeds. | Orla is moving to Leeds. | wrong_subject
I drive my dad's van. | Orla has a van. | wrong_subject
Congrats on the job at Nokia, Bram! | Orla has a job at Nokia. | wrong_subject
Mi hermano trabaja en Iberia. | Orla trabaja en Iberia. | wrong_subject
""")


@pytest.mark.parametrize(
    ("said", "statement", "expected"),
    [*CONTRAST, *PAIRING, *LITERALS, *ADDITIONS, *REVERSALS, *WISHES, *DOERS],
)
def test_meaning(said, statement, expected):
    assert outcome(said, statement) == expected


@pytest.mark.parametrize(
    ("earlier", "reply", "statement"),
    [
        (turn("Any allergies?", AGENT, "assistant", alias="m0"), "None.", "Orla has no allergies."),
        (turn("I play the cello.", BRAM, alias="m0"), "Me too!", "Orla plays the cello."),
        (turn("Do you sing?", BRAM, alias="m0"), "Yes.", "Orla sings."),
    ],
)
def test_an_answered_turn_is_cited_if_the_model_left_it_out(earlier, reply, statement):
    proposal = judge([earlier, turn(reply)], statement, source_ids=["m1"])
    assert [citation.span for citation in proposal.citations] == [None, (0, len(reply))]
