"""A date without a year takes the nearest that its tense allows."""

from datetime import datetime

import pytest

from memhouse_dates import find_dates

SAID_AT = datetime.fromisoformat("2024-03-15T12:00Z")
MEANT = {
    "I was invited to moderate a chat on March 25": "2024-03-25",
    "I signed the lease on March 25": "2023-03-25",
    "On March 25 I signed the lease": "2023-03-25",
    "I will move on March 3": "2025-03-03",
    "I booked the flight on March 3": "2024-03-03",
    "They pushed the launch to 9 November": "2024-11-09",
    "I worked there from 5 April to 9 November": "2023-11-09",
    "I lived there until June": "2023-06-01",
    "I'm worried about my exam on March 25": "2024-03-25",
    "I moved last year and my lease is up on April 2": "2024-04-02",
    "I'll send you the notes from the January 28 meeting": "2024-01-28",
    "I need the report finished by April 15": "2024-04-15",
    "I retire on December 19": "2024-12-19",
    "The vote will be on 29 February": "2028-02-29",
    "dentist march 27th": "2024-03-27",
    "I was asked to speak on Wednesday": "2024-03-20",
}


@pytest.mark.parametrize(("text", "day"), MEANT.items())
def test_the_year_follows_the_tense(text, day):
    assert find_dates(text, SAID_AT)[-1].start.date().isoformat() == day
