"""Splits a statement into its holder, predicate, polarity and tense, without a parser."""

import re
from dataclasses import dataclass
from functools import cached_property

from memhouse_extraction.changes.rules.first_person import in_third_person
from memhouse_extraction.changes.rules.implied_subject import with_subject
from memhouse_extraction.changes.rules.terms import names_in, pattern, terms, terms_in_order
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.words import ANY_MONTH, MONTH_NAMES

MAX_LENGTH = 300  # a longer statement says too much to be replaced whole

CHANGE_WORDS = pattern(
    """now(?! that)|nowadays|these days|any ?more|no longer|instead|as of|again|permanently|for good
    (?<!brand )new(?! york| zealand| jersey| orleans| delhi)|moved|relocated|settled|switched
    changed|promoted|became|turned|renamed|transferred|started|went|gone
    (?:raised|increased|lowered|reduced|upped|rescheduled|upgraded)(?=.* to )"""
)
ADDITION_WORDS = pattern(
    """also|too(?! \\w)|as well|either|another|other|second|2nd|extra|additional|side|on top|both
    part[- ]time|weekends?(?! of)|evenings|spare|backup|separate|one of|in addition|plus"""
)
NOT_ACTUAL = pattern(
    """will|would|might|(?-i:may)|could|should|if|unless|used to|wants? to|wish\\w*
    (?<!stopped )(?<!quit )(?<!not )(?:going|about|set|due|tempted|trying|tried) to
    (?:plan|hope|intend)(?:s|ning|ing) (?:to|on)
    thinking|considering|nearly|almost|maybe|probably|back in|when (?:@|\\w+ was|they were)|as a kid
    as a child|years ago|temporar\\w+|for now|until|till|basically|practically|visiting|staying
    for (?:an?|the|\\d+|two|three|four|six|a few) (?:\\w+ )?(?:day|week|month|summer
    winter|while|bit|night|semester|weekend|moment)s?|for lent
    this (?:week|month|time)|once(?! an? )|sometimes|briefly|using .* right now
    for (?:university|uni|college|school)"""
)
_FILLER = pattern(
    """(?:right |as of )?now|nowadays|these days|currently|just|recently|finally|officially|really
    actually|also|too$|fully|completely|totally|absolutely|any ?more|instead(?! of)|again|still
    permanently|for good|already|definitely|at all|at the moment|tbh|lol|btw|thank god|today
    yesterday|last (?:week|month|night|year)|this morning|(?:\\w+ )(?:days?|weeks?|months?) ago"""
)
_DATE = re.compile(
    rf"(?<!\bis)(?<!\bare)(?<!born)(?:^|,? )(?P<word>(?i:on|in|for|as of|since|around))"
    r"(?: the (?:week|weekend) of)?"
    rf"(?: (?P<day>\d\d?))?(?: (?P<month>{ANY_MONTH}))? (?P<year>(?:19|20)\d\d)\b"
)
_OPENING = re.compile(r"^(?:(?:oops|sorry|ok|so|well|no|but|and|after the \w+)\b,? |, )+", re.I)
# Other ways to say what the rules read in one form.
_REWORDINGS = [
    (re.compile(wording), plain)
    for wording, plain in [
        (r"\b(?:(?:hate|dislike|detest)s?|can not stand)\b", "does not like"),
        (r"^They (fired|promoted|laid) @", r"@ was \1"),
        (r"^(?:@'s|The) divorce (?:is|was|has been) (?:final\w*|granted).*", "@ got divorced"),
        (r"^@ (?:has|have) a new home in ", "@ moved to "),
        (r"^(?!The [a-z])([^@]{1,40}) is (@'s (?:new )?(?:fav\w* .+|\w+))$", r"\2 is \1"),
    ]
]
_OF_THE_SPEAKER = re.compile(
    r"(?:(?P<first>(?:@'s )?\w+(?: \w+)?) and )?@"
    r"(?: and (?P<second>(?:their|his|her) \w+(?: [A-Z]\w+)?|\w+))? (?P<predicate>.+)"
)
_OF_ANOTHER = re.compile(
    r"(?P<opening>@'s |[Tt]he |)(?P<holder>[^,]{1,60}?),? (?P<predicate>(?:is|are|was|were"
    r"|has|have|does|no longer|got|went|lives|works|weighs|goes|runs|meets|leaves|starts|costs"
    r"|turned|moved"
    r"|changed|died|passed|ended|rose|dropped|increased|broke|raised|switched|migrated|uses"
    r"|upped|lowered|reduced|quit|left|stopped|sold|started|likes|loves|drives|plays|retired"
    r"|graduated)\b.*)"
)
NEGATION = pattern("not|no longer|never|no")
PAST = re.compile(
    r"got\b|(?:has |have )?(?:was|were|had|did|\w+[^e]ed|quit|left|sold|went|gave|grew"
    r"|took|bought|met|won|lost|ran|broke|paid|made|saw|came|became|began|split|withdrew|outgrew"
    r"|been(?! \w+ing))\b"
)
_HELPERS = re.compile(r"^(?:(?:is|are|does|do|not|no longer|can|has(?= got| been)|been|goes) )+")
_SECOND_CLAUSE = pattern("and|but|or|while|whereas|who|which")
_OBJECT_END = pattern("in|on|at|for|from|with|of|about|near|to|as|named|called|every|\\w+ing(?= )")
# Nouns that say how something is had or done, and leave it to another word to say what.
LIGHT_TERMS = terms(
    """member subscription account lesson trip job habit thing plan diet board team debt student
    daily day week twice times every regularly morning booked take play practice practise attend"""
)


@dataclass
class Reading:
    """A statement's parts. "@" stands for the speaker."""

    source: OwnStatement
    text: str  # without dates and adverbs
    holder: frozenset[str] | None  # empty for the speaker, {"dog"} for their dog, None if unclear
    predicate: str
    companion: str  # "Owen" in "Owen and @ broke up"
    is_possessed: bool  # "@'s rent" rather than "the rent"
    dated: tuple[int, int] | None  # the last year and month in which it may have happened

    @cached_property
    def is_actual(self) -> bool:
        """False of a plan, a wish, a memory and a passing state."""
        source = self.source
        if not self.is_past and not re.fullmatch(r"is \d+", self.predicate):  # "is 25 today"
            date = _DATE.search(source.text.partition(" now, ")[0])
            is_ahead = source.relevant_from and (source.relevant_from - source.said_at).days > 0
            if (date and date["word"].lower() not in ("as of", "since")) or (
                is_ahead and not self.holder
            ):
                return False
        return not NOT_ACTUAL.search(source.text)

    @cached_property
    def is_past(self) -> bool:
        return PAST.match(self.predicate) is not None

    @cached_property
    def is_negative(self) -> bool:
        return bool(NEGATION.search(self.predicate.partition(",")[0]))

    @cached_property
    def is_compound(self) -> bool:
        """Whether it may say a second thing, which a replacement would take with it."""
        return bool(_SECOND_CLAUSE.search(self.predicate)) or ";" in self.predicate

    @cached_property
    def is_addition(self) -> bool:
        return bool(ADDITION_WORDS.search(self.source.text))

    @cached_property
    def tells_of_change(self) -> bool:
        source = self.source
        return source.cue in ("change", "correction") or bool(CHANGE_WORDS.search(source.text))

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.predicate.replace("no longer", "")) | (self.holder or frozenset())

    @cached_property
    def focus(self) -> frozenset[str]:
        """What it is mainly about: "loan" in "has a car loan", "shares" in "has shares in IBM"."""
        verb, _, rest = _HELPERS.sub("", self.predicate).partition(" ")
        for phrase in _OBJECT_END.split(rest if terms(verb) else f"{verb} {rest}"):
            if nouns := [each for each in terms_in_order(phrase) if each not in LIGHT_TERMS]:
                name = re.search(r"(?:named|called) (.+)", rest)
                return terms(f"{verb} {name[1] if name else ''}") | names_in(phrase) | {nouns[-1]}
        return self.terms


def read(statement: OwnStatement) -> Reading:
    text = statement.text if len(statement.text) <= MAX_LENGTH else ""
    name = statement.speaker_name or "The user"
    text = in_third_person(text.replace("’", "'"), name)
    if not statement.is_about_speaker:  # a note has no subject
        text = with_subject(text, name)
    text = _with_speaker_marked(text, name)
    text = text.rstrip(".! ").replace("@ and others", "@").replace("cannot", "can not")
    text = text.replace("can't", "can not").replace("n't", " not")
    dated = None
    if date := _DATE.search(text):
        month = MONTH_NAMES.index(date["month"]) + 1 if date["month"] else 12
        text, dated = _DATE.sub("", text), (int(date["year"]), month)
    text = " ".join(_FILLER.sub("", text).split()).replace(" ,", ",").rstrip(",")
    text = _OPENING.sub("", text)
    for wording, plain in _REWORDINGS:
        text = wording.sub(plain, text)
    if own := _OF_THE_SPEAKER.fullmatch(text):
        companion = own["first"] or own["second"] or ""
        return Reading(statement, text, frozenset(), own["predicate"], companion, True, dated)
    if other := _OF_ANOTHER.fullmatch(text):
        holder = terms(other["holder"]) - terms("new current") or None
        return Reading(statement, text, holder, other["predicate"], "", "@" in other[0], dated)
    return Reading(statement, text, None, "", "", False, dated)


def _with_speaker_marked(text: str, name: str) -> str:
    name = name if name in text else name.partition(" ")[0]
    marked, *parts = text.replace("@", "＠").split(name or "@")
    for part in parts:
        is_inside_a_word = marked[-1:].isalnum() or part[:1].isalnum()
        marked += (name if is_inside_a_word else "@") + part
    return marked
