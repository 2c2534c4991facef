"""The cited text must bear a statement out."""

import pytest

from tests.extraction.validation.builders import AGENT, BRAM, KEPT, judge, outcome, table, turn

WORDS = table("""
Right, the kettle is on. | Orla holds a glider licence. | unsupported
I keep bees. | Orla keeps goats. | unsupported
I am allergic to sesame. | Orla is allergic to peanuts. | unsupported
I work as a nurse. | Orla works as a pilot. | unsupported
I drive a red tram. | Orla drives a blue tram. | unsupported
My van is amber. | Orla's van is violet. | unsupported
My van is amber. | Orla has an amber van. | kept
I bought a canoe and taught my kids to swim. | Orla teaches her children swimming. | kept
I love hiking. | Orla enjoys hiking. | kept
I train for a tournemant. | Orla trains for a tournament. | kept
I keep a diary. | Orla keeps a dairy. | unsupported
Wanna do a picnic on the beach? | Orla wants a picnic on the beach. | kept
I own a canoe. | Orla has a canoe. | kept
I'm a nurse. | Orla works as a nurse. | kept
I start every build with `make kiln`. | Orla starts every build with `make kiln`. | kept
My boat is called Quillfeather. | Orla has a boat named Quillfeather. | kept
""")

NAMES = table("""
I live in Porto. | Orla lives in Lisbon. | unsupported_name
I live in a small town. | Orla lives in a small town near Porto. | unsupported_name
I moved to Austria. | Orla moved to Australia. | unsupported_name
I went hiking with Ana. | Orla went hiking with Bram. | unsupported_name
I live in porto. | Orla lives in Porto. | kept
I live in New York City. | Orla lives in NYC. | kept
""")

NUMBERS = table("""
I have two dogs. | Orla has 2 dogs. | kept
I have two dogs. | Orla has three dogs. | unsupported_number
I have two dogs. | Orla has one dog. | unsupported_number
I have dogs. | Orla has 4 dogs. | unsupported_number
I have a dog. | Orla has one dog. | kept
I have two dogs and three cats. | Orla has three dogs. | unsupported_number
I own twenty-five hives. | Orla owns 25 hives. | kept
I own two hundred hives. | Orla owns 200 hives. | kept
I own twenty-five hives. | Orla owns twenty hives. | unsupported_number
My rent is 1,200 euros. | Orla's rent is 1200 euros. | kept
My rent is 1,200 euros. | Orla's rent is 120 euros. | unsupported_number
I earn 50k. | Orla earns 50,000. | kept
I run Python 3.10. | Orla runs Python 3.1. | unsupported_number
My locker is number 731. | Orla's locker is number 73. | unsupported_number
My locker is number 007. | Orla's locker is number 007. | kept
I swim twice a week. | Orla swims three times a week. | unsupported_number
I swim twice a week. | Orla swims two times a week. | kept
I finished second in the race. | Orla finished third in the race. | unsupported_number
""")

NEGATION = table("""
I don't eat meat. | Orla does not eat meat. | kept
I don't eat meat. | Orla eats meat. | negation_changed
I don’t eat meat. | Orla eats meat. | negation_changed
I eat meat. | Orla doesn't eat meat. | negation_changed
I eat meat. | Orla never eats meat. | negation_changed
I eat meat. | Orla no longer eats meat. | negation_changed
I eat meat. | It is not true that Orla eats meat. | negation_changed
I don't have a car. | Orla has no car. | kept
I don't have a car. | Orla owns a car. | negation_changed
I don't like cats. | Orla dislikes cats. | kept
I don't like cats. | Orla loves cats. | negation_changed
I hate cats. | Orla loves cats. | negation_changed
I hate cats. | Orla doesn't like cats. | kept
I quit smoking. | Orla smokes. | negation_changed
I quit smoking. | Orla no longer smokes. | kept
I quit smoking. | Orla quit smoking. | kept
I quit smoking. | Orla did not quit smoking. | negation_changed
I don't eat meat, but I eat fish. | Orla eats fish. | kept
I don't eat meat, but I eat fish. | Orla eats meat. | negation_changed
I don't eat meat, but I eat fish. | Orla does not eat fish. | negation_changed
I don't eat meat or fish. | Orla eats fish. | negation_changed
I drink coffee without sugar. | Orla drinks coffee. | kept
I drink coffee without sugar. | Orla drinks coffee with sugar. | negation_changed
I never take the bus to my studio. | Orla has a studio. | kept
I can't wait to visit Porto. | Orla plans to visit Porto. | kept
There's nothing I love more than surfing. | Orla loves surfing. | kept
I've never felt so free as on my boat. | Orla feels free on her boat. | kept
I've never been to Japan. | Orla has been to Japan. | negation_changed
I will keep at the cello. | Orla will not give up the cello. | kept
I quit the cello. | Orla did not give up the cello. | negation_changed
I not only sing but dance. | Orla sings. | kept
No, I live in Porto. | Orla lives in Porto. | kept
""")

MOOD = table("""
Should I move to Porto? | Orla moved to Porto. | not_asserted
Should I move to Porto? | Orla is considering a move to Porto. | kept
If I had a boat, I would sail to Porto. | Orla has a boat. | not_asserted
If I had a boat, I would sail to Porto. | Orla sails to Porto. | not_asserted
Maybe I'll try pottery. | Orla is open to trying pottery. | kept
I want to open a bakery. | Orla has a desire to open a bakery. | kept
I want to open a bakery. | Orla opened a bakery. | not_asserted
Should I teach yoga? | Orla offers yoga. | not_asserted
I wish I spoke Basque. | Orla speaks Basque. | not_asserted
Do you know a vet for my dog Max? | Orla has a dog named Max. | kept
Did you know I keep bees? | Orla keeps bees. | kept
I live in Porto, any tips? | Orla lives in Porto. | kept
""")


@pytest.mark.parametrize(
    ("said", "statement", "expected"), [*WORDS, *NAMES, *NUMBERS, *NEGATION, *MOOD]
)
def test_support(said, statement, expected):
    assert outcome(said, statement) == expected


SPANS = table("""
I don't keep bees. | keep bees | Orla keeps bees. | negation_changed
The kettle is on. | I hold a glider licence | Orla holds a glider licence. | span_not_found
I keep bees. | i keep bees | Orla keeps bees. | span_not_found
I keep bees. | . | Orla keeps bees. | span_not_found
The kettle is on. I keep bees. | The kettle is on | Orla keeps bees. | unsupported
I live in Porto. Ana lives in Oslo. | I live in Porto | Orla lives in Oslo. | wrong_subject
I have a dog. He is called Max. | I have a dog | Orla has a dog called Max. | kept
""")


@pytest.mark.parametrize(("said", "span", "statement", "expected"), SPANS)
def test_a_span_is_exact_and_read_in_its_sentence(said, span, statement, expected):
    assert outcome(said, statement, span=span) == expected


ANSWERS = table("""
Do you keep bees? | Yes, I do. | Orla keeps bees. | kept
Do you keep bees? | No. | Orla keeps bees. | negation_changed
Do you keep bees? | No. | Orla does not keep bees. | kept
Do you keep bees? | ok, cheers | Orla keeps bees. | unsupported
Where do you live? | Porto. | Orla lives in Porto. | kept
What do you do with your bees? | The kettle is on. | Orla keeps bees. | unsupported
I recall that Orla keeps bees. | ok, cheers | Orla keeps bees. | unsupported
I recall that Orla keeps bees. | Yes. | Orla keeps bees. | unsupported
I recall that Orla keeps bees. Anything else? | Yes. | Orla keeps bees. | unsupported
Lisbon is lovely. | I live in a flat. | Orla lives in a flat in Lisbon. | unsupported_name
""")


@pytest.mark.parametrize(("asked", "answer", "statement", "expected"), ANSWERS)
def test_an_assistant_lends_only_a_question_that_is_answered(asked, answer, statement, expected):
    turns = [turn(asked, AGENT, "assistant", alias="m0"), turn(answer)]
    assert outcome(turns, statement) == expected


def test_the_turn_that_gives_a_pronoun_its_name_is_cited():
    turns = [turn("How is Coco?", BRAM, alias="m0"), turn("I walk her daily.")]
    proposal = judge(turns, "Orla walks Coco daily.", source_ids=["m1"])
    assert [(c.turn.alias, c.span) for c in proposal.citations] == [("m0", None), ("m1", (0, 17))]


def test_an_earlier_name_does_not_replace_the_one_in_the_span():
    turns = [turn("I live in Oslo.", BRAM, alias="m0"), turn("I live in Porto.")]
    assert outcome(turns, "Orla lives in Oslo.") == "unsupported_name"
    assert outcome(turns, "Orla lives in Porto.") == KEPT


CONTINUED = table("""
We went camping in Wales last week. | Orla went camping in Wales last week and saw otters. | kept
We went camping in Wales last week. | Orla saw otters last week. | unsupported_date
We camped by a lake with two dogs. | Orla camped by a lake with two dogs and saw otters. | kept
We camped by a lake with two dogs. | Orla saw two otters. | unsupported_number
""")


@pytest.mark.parametrize(("before", "statement", "expected"), CONTINUED)
def test_the_speakers_previous_turn_is_cited_for_the_same_story(before, statement, expected):
    turns = [turn(before, alias="m0"), turn("Nice.", BRAM, alias="m1")]
    turns.append(turn("I saw otters!", alias="m2"))
    assert outcome(turns, statement, source_ids=["m2"]) == expected
