"""Resolves a sentence's opening pronoun, when the sentence before leaves no doubt."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import PEOPLE, PETS, ROLES, VAGUE_NOUNS
from memhouse_extraction.local.mending import dropped_subject
from memhouse_extraction.local.sentences import Sentence

OPENING = re.compile(r"(?:he|she|his|her)\b", re.IGNORECASE)
# "It" may also mean the whole event, or nothing, so only a naming or a home is followed.
DESCRIBING = re.compile(
    r"it(?:['’]s| is) (?:called |named |hosted |an? (?-i:[A-Z]))|its name |it runs on ",
    re.IGNORECASE,
)
OWNED = re.compile(r"(?:my|i (?:have|got|adopted) an?) (?:\w+ )?", re.IGNORECASE)
THING = re.compile(
    r"(?:i (?:have|own|got|bought|adopted) an? (?:new )?(?P<mine>\w+)"
    r"|(?:i|we) use (?-i:(?P<name>[A-Z]\w+)))",
    re.IGNORECASE,
)
INTRODUCED = re.compile(r"(?!T?[Hh]ere|Th|It|S?[Hh]e\b)([A-Z][a-z]+) is (?:my|our|the|an?) [a-z ]+")
THIRD_PERSON = re.compile(
    r"(?i:(?:he|she|they)\b|(?:my|our) (?P<mine>\w+))"
    r"|(?!It\b|Th|We\b|Life|Work|Every|Just)[A-Z][a-z]+(?::$| (?:is|was|has|left|got|went|\w+ed)\b)"
)
OWN = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)
WORD = re.compile(r"\w+")
MANY = listed("children family fam")


def with_antecedents(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    previous: Sentence | None = None
    for sentence in sentences:
        if previous and _continues_about_another(sentence, previous):
            continue
        meant = None
        if previous and OPENING.match(sentence.text):
            meant = _introduced(previous) or _only_companion(previous)
        elif previous and DESCRIBING.match(sentence.text):
            meant = _only_thing(previous)
        if previous and meant:
            yield replace(sentence, antecedent=(previous.start, meant))
        else:
            yield sentence
        previous = sentence


def _continues_about_another(sentence: Sentence, previous: Sentence) -> bool:
    """In "Dana left. Moved to Oslo.", the subject that was left out is not the speaker."""
    if not dropped_subject(sentence.text) or OWN.search(sentence.text):
        return False
    subject = THIRD_PERSON.match(previous.text)
    return subject is not None and subject["mine"] in {None, *PEOPLE, *PETS}


def _introduced(sentence: Sentence) -> str | None:
    match = INTRODUCED.fullmatch(sentence.text)
    described = sentence.text.split()[3:]
    beings = [word for word in described if word in PEOPLE | PETS | ROLES]
    return match[1] if match and beings == described[-1:] else None


def _only_thing(sentence: Sentence) -> str | None:
    match = THING.fullmatch(sentence.text)
    if match is None or match["mine"] in VAGUE_NOUNS:
        return None
    return match["name"] or f"My {match['mine']}"


def _only_companion(sentence: Sentence) -> str | None:
    """The speaker's one relative, friend or pet in a sentence."""
    beings = [
        word
        for word in WORD.finditer(sentence.text)
        if word[0].lower() in PEOPLE | PETS or OPENING.fullmatch(word[0])
    ]
    if len(beings) != 1 or beings[0][0] in MANY or beings[0][0].endswith("s"):
        return None
    (noun,) = beings
    # A name could be the one meant, unless it is this companion's own, or a place's.
    rest = sentence.text[noun.end() :]
    rest = re.sub(r"^,? [A-Z]\w+|\b(?:in|at|from|named|called)(?: [A-Z]\w+)+", "", rest)
    rival = re.search(r"\b[A-Z][a-z]|^['’]s", rest)
    owned = OWNED.fullmatch(sentence.text, 0, noun.start())
    return f"My {noun[0]}" if owned and not rival else None
