"""Resolves a sentence's opening "he" or "she", when the sentence before leaves no doubt."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.lexicon import PEOPLE, PETS
from memhouse_extraction.local.sentences import Sentence

OPENING = re.compile(r"(?:he|she|his|her)\b", re.IGNORECASE)
OWNED = re.compile(r"(?:my|i (?:have|got|adopted) an?) (?:\w+ )?", re.IGNORECASE)
WORD = re.compile(r"\w+")
MANY = listed("children family fam")


def with_antecedents(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    previous: Sentence | None = None
    for sentence in sentences:
        if previous and not previous.asks and OPENING.match(sentence.text):
            yield replace(sentence, antecedent=_only_companion(previous))
        else:
            yield sentence
        previous = sentence


def _only_companion(sentence: Sentence) -> tuple[int, str] | None:
    """The offset and noun of the speaker's one relative, friend or pet in a sentence."""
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
    return (sentence.start, noun[0]) if owned and not rival else None
