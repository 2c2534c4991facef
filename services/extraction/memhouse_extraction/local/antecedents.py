"""Finds whom a clause's opening "he", "she", "his" or "her" means, if there is only one person."""

import re
from dataclasses import replace

from memhouse_extraction.local.lexicon import PEOPLE, PETS
from memhouse_extraction.local.sentences import Sentence, without_quotations
from memhouse_extraction.validation.words import ANY_MONTH, listed

REACH = 200  # characters before the pronoun

PRONOUN = re.compile(r"(?P<subject>s?he)(?=s?\b)|(?:his|her)\b", re.IGNORECASE)
WOMEN = listed("wife girlfriend mother mom mum daughter sister aunt niece grandma grandmother")
MEN = listed("husband boyfriend father dad son brother uncle nephew grandpa grandfather")
OWNED = re.compile(r"\b(?:my|our) (?:\w+ )?$", re.IGNORECASE)
NAME_AS_SUBJECT = re.compile(
    r"(?:^|[.!] )(?!(?:It|That|This|There|He|She)\b)([A-Z][a-z]+) (?:is|has|was) "
)
# Anybody else who may be meant: a name, unless it is a place or a time, or a word for a person.
OTHER = re.compile(
    rf"(?<=[a-z,] )(?<!\bin )(?<!\bat )(?<!\bon )(?<!from )"
    rf"(?!{ANY_MONTH})[A-Z][a-z]+"
    r"|\b(?:man|woman|guy|lady|girl|boy|doctor|vet|teacher|someone|ex|character|client|student)\b"
)


def with_antecedent(clause: Sentence, message: str) -> Sentence:
    """The clause with its opening pronoun replaced, or else unchanged."""
    pronoun = None if clause.supplied else PRONOUN.match(clause.text)
    if pronoun is None:
        return clause
    before = without_quotations(message[max(0, clause.start - REACH) : clause.start])
    meant = _only_person(before, is_woman=pronoun[0].lower() in ("she", "her"))
    if meant is None:
        return clause
    supplied = meant if pronoun["subject"] else f"{meant} 's"
    return replace(clause, supplied=supplied, replaced=pronoun.end())


def _only_person(before: str, *, is_woman: bool) -> str | None:
    people = [word for word in re.finditer(r"\w+", before) if word[0].lower() in PEOPLE | PETS]
    if not people:
        names = NAME_AS_SUBJECT.findall(before)
        return names[0] if len(names) == 1 and not OTHER.search(before) else None
    person, *others = people
    owner = OWNED.search(before, 0, person.start())
    noun = person[0].lower()
    if (
        others
        or owner is None
        or noun in (MEN if is_woman else WOMEN)
        or re.match(r"['’]s \w+ (?:is|has)", before[person.end() :])
    ):
        return None
    name = re.compile(r",? [A-Z][a-z]+").match(before, person.end())
    if noun.endswith("s") or OTHER.search(before.replace(name[0], "") if name else before):
        return None
    return before[owner.start() : person.end()].lower()
