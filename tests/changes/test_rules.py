"""What the rules, with no model, take a later statement to replace."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from memhouse_extraction.changes import rules
from memhouse_extraction.own_statement import OwnStatement, Replacement

MAY = datetime(2025, 5, 1, tzinfo=UTC)


def own(text, days=0, said=None):
    """`text` has "D" for the speaker's name. Unless it is given, the source is the same words."""
    text = " ".join(w.replace("D", "Dana") if w in ("D", "D's") else w for w in text.split())
    text = text if text.endswith('"') else f"{text}."
    bare = OwnStatement(None, None, text, "Dana", True, "fact", "personal", MAY + timedelta(days))
    return replace(bare, cue=rules.cue_of(bare, text if said is None else said))


def replaced(later, *earlier):
    pairs = [Replacement(each, later) for each in earlier if later.cue]
    return [pair.earlier for pair in rules.replacements_among(pairs)]


def rows(table):
    return pytest.mark.parametrize("row", table.strip().splitlines())


def is_replaced(row, wording="{}"):
    """A row has an earlier statement, a later one, and perhaps the later one's source."""
    earlier, later, *said = row.split(" | ")
    return bool(replaced(own(wording.format(later), 70, *said), own(wording.format(earlier))))


@rows("""
Lives in Denver | D moved to Austin | replaces
User lives in Denver | D lives in Austin | replaces
Currently works at Stripe | D works at Figma now | replaces
Is vegetarian | D is no longer vegetarian | replaces
Likes sushi | D does not like sushi anymore | replaces
The user's phone number is 555-0142 | D's new phone number is 555-0199 | replaces
Favorite color is blue | D's favorite color is green now | replaces
Lives in Denver | User moved to Austin | replaces
User's sister lives in Denver | D moved to Austin | stays
Sister lives in Denver | D moved to Austin | stays
User research lives in Notion | D moved to Austin | stays
Lives in Denver and works at Stripe | D moved to Austin | stays
Is allergic to peanuts | D is allergic to cashews | stays
""")
def test_a_note_that_leaves_out_its_person_is_read_as_theirs(row):
    note, later, outcome = row.split(" | ")
    note, later = (replace(each, is_about_speaker=False) for each in (own(note), own(later, 70)))

    found = replaced(replace(later, cue=rules.cue_of(later, later.text)), note)

    assert bool(found) == (outcome == "replaces")


@rows("""
D lives in Denver | D lives in Austin
D lives in Denver | D moved to Austin in the week of 23 June 2025
D and others live in Sacramento | D and others have a new home in Boise
D lives in leeds | D is living in bristol now
D lives in Amman | Zuzu and D live in doha now
D moved to Vienna | D is in graz now | moved again, im in graz now
D lives in Hilo | D's husband and D have settled in Reno for good
D's mother lives in Ohio | D's mother moved to Florida
D's address is 48 Larkspur Lane | D's new address is 907 Tamarack Road, Apt 3
D works at Stripe as a designer | D works at Figma now
D works at Pixelforge | D jumped ship to Lumen Games
D works at Accenture | D joined Deloitte | New job! I joined Deloitte
D is a junior developer | D got promoted to senior developer on 20 June 2025
D is an assistant professor | D is an associate professor as of the week of 7 July 2025
D is a line cook | D was made sous chef
D works the night shift | D is on the day shift permanently
D is 34 | D turned 35 on 9 July 2025
D weighs 238 lbs | D is 229 lbs now
D weighs 229 lbs | D weighed in at 217 on 10 July 2025
D's puppy weighs 14 lbs | D's puppy weighs 33 lbs now
D pays 900 a month in rent | D's rent is now 1,000 a month
D's rent is £780 per month | D's rent went up to £835
D's phone number is 555-0142 | D has a new number
D's favourite tea is Earl Grey | These days D's favourite tea is genmaicha
D's fav game is elden ring | Balatro is D's fav game now
D's 5k personal best is 24:48 | D's new 5k personal best is 23:37
D's dentist is Dr. Farrow | D changed dentists
D's dog is called Biscuit | D's dog is named Waffles | actually that's wrong, he is Waffles
D's job interview is on 12 July 2025 | D's interview was rescheduled to 21 July 2025
D's standup is at 9am | D's standup is at 10am now
D's anniversary is on 12 May | D's anniversary is on 21 May
D's rent is 950 a month | D's landlord raised D's rent to 1,050
D uses Notion for notes | D uses Obsidian for notes now
D prefers aisle seats on planes | D prefers the window now
D works at Stripe as a designer | D quit Stripe
D works at Stripe | D no longer works at Stripe
D works at Spotify | D got laid off on 9 July 2025
D's wife works at Pfizer | D's wife left Pfizer
D drives a Tacoma | D upgraded from the tacoma to a tundra
D owns a Vespa | D sold the Vespa on 9 July 2025
D smokes about a pack a day | D quit smoking
D is on a keto diet | D is off keto
D plays in a band called Wet Cement | D is not in the band anymore
D hosts a podcast about urban gardening | D and others ended the podcast
D is training for the Valencia marathon | D pulled out of valencia
D does intermittent fasting every day | D is not doing the fasting thing anymore
D takes salsa lessons every Thursday | D stopped going to salsa
D coaches their nephew's football team | D stepped down as coach
D's browser is Chrome | D uninstalled chrome
D has a trip to Iceland booked for 2027 | D and others cancelled iceland
D has a roommate named Dev | Dev moved out
D is dating Owen | Owen and D broke up
D's partner is Noor | Noor and D are no longer together
D is married to Alan | The divorce was finalised on 8 July 2025
D has a cat named Olive | Olive died on 6 July 2025
D loves sushi | D does not like sushi anymore
D hates olives | D loves olives now
D cannot stand running | D really enjoys running now
D eats fish a few times a week | D went fully vegan in June 2025
D is allergic to walnuts | D is allergic to cashews, not walnuts
D's grandmother was born in Krakow | D's grandmother was born in Lviv | I was wrong: Lviv
D drinks two cups of coffee every morning | D has stopped drinking coffee
D takes sertraline | D came off sertraline in July 2025
D works at Acme | They fired D on 9 July 2025
D works at Acme | D works for Globex now
D banks with Chase | D has switched banks to Monzo
D is allergic to eggs | D has outgrown their egg allergy
D plays guitar in a band | D quit the band
D drives a Ford Focus | D does not have a car anymore
D lives in Denver | In the week of 30 June 2025 D moved to Austin
""")
def test_a_later_statement_replaces(row):
    assert is_replaced(row)


@rows("""
D is allergic to peanuts | D is allergic to soy | Actually, I'm allergic to soy
D speaks Spanish | D speaks German now
D's son is called Ed | D's son is called Al
D's dog is called Rex | D's new dog is called Bo
D has a cat named Olive | D's cat Pip died
D works at IBM | D works at Target | On the side, I work at Target
D works at IBM | D works at Starbucks on Saturdays now
D works at IBM | D joined Toastmasters
D drives a Nissan Leaf | D bought an old Miata as a weekend toy
D has a Pilates class on Mondays | D has a pottery class on Thursdays now
D lives in Oslo | D is moving to Bergen in 2026
D moved to Hong Kong in 1994 | D moved to Leeds
D lives in Oslo | D used to live in Bergen
D lives in York | D moved to Hong Kong in 1994
D lives in Oslo | D is living in Lisbon for a month
D lives in Oslo | D is in Rome now
D lives in Oslo | D's brother moved to Bergen
D lives in Oslo | D moved to the marketing team
D lives in Oslo | D moved to Linux
D lives in London | D lives in Walthamstow | Actually, I live in Walthamstow
D lives in Austin | D moved to Texas
D lives in Denmark | D lives in Aarhus now
D lives in Denver and keeps bees | D moved to Austin
D is a nurse | D got promoted to ward manager
D is a designer | D is a better cook now
D's salary is 140k | D's salary is $140,000
D's rent is $1,500 a month | D's rent is $18,000 a year
D's rent is $900 | D's rent is 40% of their income
D weighs 80 kg | D weighs 176 lbs
D's cell number is 555-0126 | D's work number is 555-0191
D's boss is Linda | D's boss is Canadian
D's car is a Mazda 3 | D's car is red
D's favourite band is Muse | D's favourite band is coming to town
D works at Netflix | D cancelled Netflix
D works at IBM | D left work early
D works at IBM | D nearly quit
D owns IBM shares | D quit IBM
D owns a house in Bath | D sold the house in Frome
D has a credit card | D paid off their credit card
D lives in Lima | D moved to Cusco once
D's car is a Golf | D's car is a mess now
D has two bikes | D sold their bike
D has an iPhone | D dropped their iPhone
D has yoga on Mondays | D cancelled yoga on 10 July 2025
D likes coffee | D quit coffee
D drinks tea | D quit drinking
D drinks coffee | D does not drink coffee after 3pm anymore
D likes fish tacos | D does not like fish
D eats meat | D is not eating meat on 10 July 2025
D quit smoking in 2019 | D does not smoke anymore
D is dating Lee | Sam and D broke up
D is married to Lee | D got divorced in 2010
D works at Acme | D works for Susan now
D works at Acme | D works for Dr. Okafor now
D works at Acme | They fired D's colleague
D's manager is Deborah | The cat is D's manager now
D uses Python for scripting | D is using Bash for scripting right now
D is learning guitar | D dropped their guitar
D sings in a choir | D cancelled choir
D lives in Denver | In 2010 D moved to Austin
""")
def test_both_statements_are_kept(row):
    assert not is_replaced(row)


ASKED = 'D asked the assistant: "{}"'


@rows("""
Always reply in Spanish | Please stop replying in Spanish
Always reply in Italian so I can practise | You can go back to English from now on
Never use emojis | You can use emojis again
Keep your answers short | From now on give me long, detailed answers
Call me Sam | Please call me Samantha from now on
""")
def test_an_instruction_is_withdrawn(row):
    assert is_replaced(row, ASKED)


@rows("""
Always give me temperatures in Fahrenheit | From now on, always cite your sources
Always use bullet points | Never use bullet points in emails
Keep your answers short | When I ask about code, always give detailed answers
Use bullet points and cite your sources | No more bullet points
""")
def test_an_instruction_stands(row):
    assert not is_replaced(row, ASKED)


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("D's dog died", ["D has a dog named Rex", "D has a dog named Bo"]),
        ("D sold their car", ["D drives a Golf", "D drives a Miata"]),
        ("D quit their job", ["D works at IBM", "D works at Target"]),
    ],
)
def test_what_could_mean_either_of_two_replaces_neither(later, earlier):
    first, second = map(own, earlier)

    assert replaced(own(later, 70), first) == [first]
    assert replaced(own(later, 70), first, second) == []


@rows("""
D owns the red kettle 12
D keeps bees
D loves sushi
D is allergic to peanuts
D went to Rome on 3 March 2025
D is thinking about moving to Asheville
""")
def test_a_plain_statement_has_no_cue(row):
    assert own(row).cue is None


def test_without_its_source_an_employer_may_be_a_second_one():
    assert own("D works at Figma", said="").cue is None
    assert own("D no longer works at Stripe", said="").cue == "change"
    assert own("D lives in Austin", said="").cue == "value"


@rows("""
I moved last week | Dana lives in Denver.
I got laid off | Dana works at Stripe.
We broke up | Dana is dating Owen.
Just turned 35! | Dana is 34.
""")
def test_a_message_shares_a_topic_with_what_it_may_change(row):
    message, statement = row.split(" | ")

    assert rules.may_tell_of_a_change(message)
    assert rules.topics_of(message) & rules.topics_of(statement)


def test_counting_shared_topics_agrees_with_listing_them():
    texts = [
        "Orla is 34 and loves her puppies.",
        "Orla likes a dog called Rex, and is in Köln.",
        "I'm a nurse, studying and stopping at the flat",
        "Orla studied, stops, and rents an apartment.",
        "",
    ]

    for topics in map(rules.topics_of, texts):
        expected = [len(topics & rules.topics_of(each)) for each in texts]
        assert rules.count_shared_topics(topics, texts) == expected
