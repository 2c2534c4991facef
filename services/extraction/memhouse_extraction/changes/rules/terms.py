"""Reduces words to terms, so that inflections and close synonyms compare as equal."""

import re
from collections.abc import Iterable
from itertools import chain

from memhouse_extraction.validation.words import folded, listed, words_of

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(
    r"(?<=\w{3})(?:(?<=([bdgmnprt]))\1(?:ing|ed)|(?<![aeou])ying|ing|ie[sd]|e[sd]|(?<!s)s|e|(?<![aeou])y)$"
)
_LAST_LETTERS = ("ing", "ed", "s", "e", "y")  # of every ending
_LONGEST_ENDING = 4
_KEPT_LETTERS = 3  # no ending is cut from a word's first letters
_STOP_WORDS = listed(
    """a an the their his her its my our your this that these those s is are am be been being do
    does did doing to of in on at for from with by as into about and or not no any some all it them
    they he she i me you u can called named very much lot lots big huge go goes going"""
)
_SYNONYMS = {
    word: group.split()[0]
    for group in """like likes love loves enjoy enjoys adore adores fan
    have has own owns got|use uses using|favorite favourite fav fave|color colour|mother mom mum
    father dad|dog dogs puppy pup|cat cats kitten|manager boss supervisor|movie movies film films
    salary income wage earn earns|weight weigh weighs weighed|birthday bday|phone cell mobile
    apartment flat|bike bicycle motorbike motorcycle|subscription subscribes subscribed
    member membership|lesson lessons class classes|smoke smokes smoking cigarettes smoker
    lb lbs pound pounds|kg kilo kilos kilograms|doctor gp doc|debt owe owes
    allergy allergic|fear afraid scared""".replace("\n", "|").split("|")
    for word in group.split()
}


def _term(word: str) -> str:
    """Empty for a stop word."""
    word = _SYNONYMS.get(word, word)
    if word in _STOP_WORDS:
        return ""
    ending = word.endswith(_LAST_LETTERS) and _ENDING.search(word, len(word) - _LONGEST_ENDING)
    return word[: ending.start()] if ending else word


def _folded_words(text: str) -> list[str]:
    return words_of(text) if text.isascii() else _WORD.findall(folded(text))


def terms_in_order(text: str) -> list[str]:
    return list(filter(None, map(_term, _folded_words(text))))


def terms(text: str) -> frozenset[str]:
    return frozenset(terms_in_order(text))


def terms_among(wanted: frozenset[str], texts: Iterable[str]) -> list[frozenset[str]]:
    """Which of the wanted terms each text has. A word that several have is reduced only once."""
    words_by_text = list(map(_folded_words, texts))
    openings = {term[:_KEPT_LETTERS] for term in wanted}
    found = {
        word: term
        for word in set(chain(*words_by_text))
        if (word[:_KEPT_LETTERS] in openings or word in _SYNONYMS)
        and (term := _term(word)) in wanted
    }
    return [frozenset(filter(None, map(found.get, words))) for words in words_by_text]


def names_in(text: str) -> frozenset[str]:
    """The terms of its words that have a capital letter."""
    return terms(" ".join(word for word in _WORD.findall(text) if word != word.lower()))


def pattern(alternatives: str) -> re.Pattern[str]:
    """Matches whole words in any case. A line break and its indentation separate alternatives."""
    joined = re.sub(r"\n *", "|", alternatives)
    return re.compile(rf"(?<!\w)(?:{joined})(?!\w)", re.IGNORECASE)


PETS = terms("dog cat rabbit hamster parrot horse bird fish tortoise pet")
RELATIVES = terms(
    """son daughter child kid baby brother sister cousin niece nephew aunt uncle grandmother grandma
    grandfather grandpa grandson granddaughter friend colleague coworker neighbor neighbour roommate
    flatmate client student ex"""
)
PARTNERS = terms("boyfriend girlfriend partner husband wife spouse fiance fiancee bf gf")
LIVING_BEINGS = PETS | RELATIVES | PARTNERS | terms("mother father parent manager")
