"""A claim inside "mentioned that" is stored without the report. A bare report is refused."""

import pytest

from tests.extraction.validation.builders import judge, outcome, table

REDUCED = table("""
I moved to Oslo. | Orla mentioned that she moved to Oslo. | Orla moved to Oslo.
I love jazz. | Orla Byrne also mentions she loves jazz. | Orla Byrne loves jazz.
I sing and I row. | Orla noted that she sings and that she rows. | Orla sings and she rows.
My van is red. | Orla explained that her van is red. | Orla's van is red.
Yoga calms me. | Orla mentioned that yoga calms her. | According to Orla, yoga calms her.
I keep bees. | Orla mentioned keeping bees. | Orla keeps bees.
I also teach Latin. | Orla mentioned teaching Latin. | Orla teaches Latin.
I study law. | Orla mentions studying law. | Orla studies law.
I just moved to Oslo. | Orla mentioned moving to Oslo. | Orla moved to Oslo.
I bought a van. | Orla mentioned buying a van. | Orla bought a van.
My van is red. | Orla mentioned her van is red. | Orla's van is red.
I'm allergic to nuts. | Orla mentioned being allergic to nuts. | Orla is allergic to nuts.
I was a nurse. | Orla mentioned being a nurse. | Orla was a nurse.
I have two cats. | Orla mentioned having two cats. | Orla has two cats.
I had a boat. | Orla mentioned having a boat. | Orla had a boat.
I mentioned that I row. | Orla mentioned that she rows. | Orla mentioned that she rows.
""")


@pytest.mark.parametrize(("said", "statement", "stored"), REDUCED)
def test_the_claim_is_stored_without_the_report(said, statement, stored):
    assert judge(said, statement).statement == stored


REFUSED = table("""
I keep bees. | Orla mentioned bees. | speech_act
My van is red. | Orla mentioned her van that is red. | speech_act
I'm becoming a nurse. | Orla mentioned being a nurse. | speech_act
I have no cats. | Orla mentioned having cats. | negation_changed
I keep bees. | Orla mentioned _ ; | speech_act
It was hard. | Orla mentioned that it was hard. | speech_act
My van is red. | Orla mentioned that Bram's van is red. | speech_act
I keep bees. | Bram mentioned that he keeps bees. | speech_act
I want to move to Oslo. | Orla mentioned moving to Oslo. | speech_act
I'll move to Oslo. | Orla mentioned moving to Oslo. | speech_act
I quit my job. | Orla mentioned quitting her job. | speech_act
I sing and row. | Orla mentioned singing and rowing. | speech_act
Thanks for the honey! | Orla mentioned that she thanked Bram for the honey. | speech_act
I moved to Oslo. | Orla mentioned that she moved to Porto. | unsupported_name
I don't keep bees. | Orla mentioned that she keeps bees. | negation_changed
My sister lives in Porto. | Orla mentioned that she lives in Porto. | wrong_subject
Is yoga healthy? | Orla mentioned that yoga is healthy. | not_asserted
The kettle is on. | Orla mentioned that she keeps bees. | unsupported
""")


@pytest.mark.parametrize(("said", "statement", "expected"), REFUSED)
def test_what_is_left_must_pass_every_rule(said, statement, expected):
    assert outcome(said, statement) == expected
