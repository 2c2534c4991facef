"""Tells which words are missing from the front of "just moved to Porto" or "wife is a nurse".

A bare verb may as well be an order, and a bare noun a topic, so only known shapes are completed.
"""

import re

from memhouse_extraction.local.lexicon import IDENTITIES, PEOPLE, PETS, TRADES
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.validation.words import listed

ADVERB = (
    r"(?:just|finally|recently|also|still|currently|now|already|only|always|never|usually|mostly"
    r"|really|kinda|super)"
)
DETERMINER = r"(?:an?|my|our|the|some|\d\w*|two|three|four|five|six)\b"
# Things that an assistant cannot be told to do.
PERSONAL_VERB = rf"""(?:live(?=\ (?:in|on|at|with|w|near|alone|by|off)\b)|prefer|dislike|need|wanna
    |(?:love|hate)(?!\ (?:the|that|how|to|your?|ya|u|from)\b)|teach(?!\ (?:me|us|my|how))
    |work(?=\ (?:at|as|in|for|from|nights|weekends|remote|offshore|full|part)\w*)
    |have(?=\ (?!an?\ (?:nice|good|great|look|go|think)|(?:fun|you|u|i|we|they|it|the)\b))
    |(?:own|drive|ride)(?=\ {DETERMINER})(?!\ the)|drive(?=\ for)
    |(?:run|manage)(?=\ an?\ .*(?:b&b|shop|bakery|business|cafe|farm|team\ of|studio|restaurant))
    |(?:play|run|paint|speak|coach|keep|grow|collect|ride|drive|bake|manage|surf|swim|hike|knit
      |climb|cycle|ski|sail|volunteer|commute|lift|meditate|(?:fly\ )?fish|cook|train|sing)
      (?=(?!\ (?:the|it|an?|my)\ )\ .*\b(?:mostly|for\ (?:fun|years)|(?:at|on)\ (?:the\ )?weekends
      |a\ week|most\ \w+s|every\ \w+|these\ days)\b))"""
STATE = r"""(?:(?:allergic|addicted|new|married|engaged)\ to|(?:scared|afraid|terrified)\ of
    |based\ (?:in|out\ of)|from(?=\ \w+(?:\ \w+)?\ originally)|originally\ from|gonna(?!\ be)
    |(?:obsessed|diagnosed)\ with|(?:deaf|blind|fluent)\ in|(?:big|huge)\ fan\ of
    |\d+\ (?:weeks|wks|months|days|years|yrs)\ (?:pregnant|sober|clean|postpartum)
    |(?:not\ )?(?:on|off|in|at)\ (?!.*\b(?:i|im|we|is|are|its?)\b).*
      \b(?:now|any\ ?more|permanently)$
    |no\ longer\ (?:at|with|on|in|an?|\w+ing)|off\ (?:keto|meds|nights|sugar|caffeine)$
    |not\ \w+ing\ (?!.*\b(?:i|im|we|is|are|its?)\b).+\ any\ ?more$
    |(?:using|making|earning|driving|dating)\ (?!it\b|sense).+\ now$
    |on\ (?:a\ \w+\ (?:visa|diet)|\w+ternity\ leave|\w+\ (?:for\ \d+\ \w+|since\ \w+)$)
    |off\ the\ (?:drink|booze)|half\ \w+,?\ half\ \w+|not\ a\ \w+\ person$
    |[1-9]\d\ ?(?:[mf]|yo|y/o|years\ old)$)"""
TRAIT = re.compile(
    r"""(?:(?:recent|new|happi)ly\ |no\ longer\ |not\ (?=.*more$))?(?:vegan|vegetarian|veggie
      |keto|pescatarian|\d{2,3}\ ?(?:lbs|kg|kilos)(?=\ now$)
      |co?eliac|diabetic|autistic|dyslexic|pregnant|sober|non-?binary
      |retired|married|engaged|divorced|widowed|single|unemployed|self[-\ ](?:taught|employed)
      |left[-\ ]handed|colou?r[-\ ]?blind|(?:gluten|dairy)[-\ ]free|lactose\ intolerant|bipolar)
    (?:$|\ (?:since|(?:for\ )?\w+\ (?:yrs|years|months)|with\ \w+\ kids|\+|\d$|last\b|now\b
      |any\ ?more$))""",
    re.VERBOSE | re.IGNORECASE,
)
# Before anything else, a word in -ing may be half of a noun: "running shoes".
ACTIVITY = rf"""(?:not\ )?(?:(?!\w*thing|during|including|regarding|according|considering|speaking
      |assuming|following|morning|evening|wedding|meeting|being|having|asking|looking|wondering)
      \w{{2,}}ing\ (?:{DETERMINER}|to|for|at|as|in|on|from|with|w|through|out\ of)
    |studying|learning|doing|taking|hosting|expecting|raising|renovating|researching
    |working\ nights|getting\ (?:married|divorced)|(?<=still\ |ently\ )\w+ing)"""
# What a person does, where the next word does not show that the first is a verb at all.
DEED = r"""(?:moved|lived|worked\ (?:at|as|in|for)|graduated|studied|went|retired\ (?:in|from|last)
    |miscarried|got|quit|left|started|stopped|switched|changed|upgraded|joined|bought|took|spent
    |uninstalled|ditched|gave\ up|sold(?!\ out)|jumped\ ship|relocated|came\ off|broke\ up
    |turned(?=\ \d)|cancell?ed|inherited|did(?=\ \w+\ for\ \d)|lost(?!$|\ in\b)|used\ to
    |became|served)"""
OWNED = r"""(?:(?:new\ )?fav\w*(?:\ \w+){1,2}|(?:current\ |new\ )?(?:budget|pb|goal|salary|rent|job
      |commute|weight)|new\ (?:email|address|number|manager|boss)|(?:legal\ )?(?:first\ )?name
    |birthday|bday|pronouns|timezone|hands|knees?|back|thesis|wedding|lease|visa|team|doctor|car
      |divorce|oldest|youngest|eldest)"""
RELATIVE = "|".join(sorted(PEOPLE | PETS))
DEPENDANTS = r"""(?:\d|two|three|four|five|no)
    \ (?:kids?|children|boys|girls|cats?|dogs?|sons|daughters)"""
THIRD_PERSON_VERB = r"(?:is|are|has|was|just|turns|lives|works|loves|hates|starts|wont|cant|doesnt)"
DENIAL = r"""(?:can(?:'?t|not)\ (?:have|eat|stand|drink|drive|swim|do)|haven'?t|didn'?t
    |don'?t\ (?:eat|drink|have|like|own|drive|smoke|speak|(?:play|live|work)(?=.*any\ ?more$)))"""

SHAPES = [
    (supplied, re.compile(pattern, re.VERBOSE | re.IGNORECASE))
    for supplied, pattern in (
        ("I have", rf"(?:{ADVERB}\ )?been\ (?!there|a\ while|too\ long|an?\ \w+\ (?:day|week))"),
        ("I have", r"never\ (?:seen|done|been|eaten|driven|flown)\b"),
        ("I have", r"no\ \w+\ (?:in\ my|at\ home)\b"),
        ("I was", r"(?:born|raised)(?:\ and\ raised)?\ (?:in|on)\b|diagnosed\b|laid\ off"),
        ("I am", rf"(?:{ADVERB}\ )?(?:{STATE}|{ACTIVITY})(?!\w)"),
        ("I have", rf"{DEPENDANTS}(?:$|\ under|\ \()|bad\ (?:knees?|back|hip)$"),
        ("my", rf"(?:{OWNED}|{RELATIVE})(?:'s\ an?|\ {THIRD_PERSON_VERB})\b"),
        ("I", rf"(?:{ADVERB}\ )*(?:{PERSONAL_VERB}|{DEED}(?!\ by\b)|{DENIAL})\b"),
    )
]
PAST_WITH_OBJECT = re.compile(
    rf"(?:{ADVERB}\ )*(?P<verb>\w+)\ (?:up|off|out|down|an?|my|our|the|\d+k?)\b"
    r"|(?:just|finally|recently|never)\ (?P<after_adverb>\w+)\ (?!by\b)",
    re.IGNORECASE,
)
# What a program is said to have done, and states such as "fed up".
NO_DEEDS = listed(
    "returned threw timed crashed printed expected given attached fed stressed locked"
)
# A search, a good wish, or a report of what a program does.
TOPIC = re.compile(
    r"(?i)\b(?:resources|tips|ideas|quotes|examples|pros|guide|checklist|advice|costs?)$| vs\b"
    r"|^have an? (?:\w+ ){0,2}(?:trip|flight|day|night|evening|time|week\w*|one|blast|rest|try)\b"
    r"|^love \w+ by |^started (?:crash|fail|throw|leak|freez|happen|show|mak)ing"
)
IDENTITY = re.compile(
    r"(?i)(?P<article>an? )?(?:(?!(?:best|good|cheap|find|need|hiring|for|the|my|your|as|an?|like"
    r"|no)\b)[\w-]+ ){0,3}?(?P<noun>[a-z-]+)"
    r"(?:$| \(| (?P<place>in|at)\b| (?:on|from|based|by (?:trade|day)|of \w+$|with \d))"
)
GOES_ON_ABOUT_ONESELF = re.compile(
    r"(?i) here\b|, (?:i|im|my|need(?! one| them| it)|always|been|\w+ing|work\w*|just|hate|love"
    r"|they|\d+ (?:yrs|years)|\d\d,)\b"
)


def dropped_subject(text: str, parser: Parser) -> str | None:
    """The words that make a sentence of it, if it is plainly about its speaker."""
    if TOPIC.search(text):
        return None
    for supplied, shape in SHAPES:
        if shape.match(text):
            return supplied
    if deed := PAST_WITH_OBJECT.match(text):
        verb = (deed["verb"] or deed["after_adverb"]).lower()
        if parser.is_past_verb(verb) and verb not in NO_DEEDS:
            return "I"
    return None


def self_description(text: str, rest: str) -> str | None:
    """The "I am" of "vegan since May" or "night nurse", given the `rest` of its sentence."""
    if trait := TRAIT.match(text):
        # "Vegan, quick, no nuts" describes a recipe.
        is_listed = trait.end() == len(text) and " " not in text and rest.startswith(",")
        return None if is_listed and not GOES_ON_ABOUT_ONESELF.match(rest) else "I am"
    who = IDENTITY.match(text)
    if who is None or who["noun"].lower() not in IDENTITIES | TRADES:
        return None
    # "Dentist in Leeds, open Sundays" is a search. A lone "mum" may be anybody's.
    is_relative = who["noun"].lower() in PEOPLE and who.start("noun") == 0 and " of " not in text
    is_a_search = who["place"] and not GOES_ON_ABOUT_ONESELF.match(rest)
    if is_relative or is_a_search or not (rest or " " in text):
        return None
    return "I am" if who["article"] else f"I am {article_for(text)}"


def article_for(phrase: str) -> str:
    return "an" if re.match(r"(?i)[aeio]|u(?!ni|s[eu]|x|k)", phrase) else "a"
