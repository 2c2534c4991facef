"""Loose tests that choose which statements are worth comparing with a message."""

import re
from collections.abc import Sequence
from functools import partial
from operator import add

from memhouse_extraction.changes.rules.terms import pattern, terms, terms_among

_TOPICS = {
    "home": """live living move relocate emigrate settled based resides resident home address rents
        apartment house place""",
    "work": """work job employer employed unemployed quit resign retire fired laid redundant hired
        join promoted promotion title role career company freelance teaches started became shift
        manager report transferred jumped made appointed""",
    "partner": """dating married marry engaged engagement divorce separated single broke broken
        split dumped seeing relationship boyfriend girlfriend husband wife partner
        fiance fiancee together couple""",
    "age": "age old turned birthday born",
    "vehicle": "car drive driving lease truck licence license",
    "diet": "eat vegan vegetarian pescatarian meat diet",
    "alcohol": "drink sober alcohol",
    "money": "making salary raise pay rent makes",
    "name": "name rename surname calling",
    "study": "study student graduated major degree school undergrad transferred high",
    "baby": "pregnant birth baby",
    "weight": "weight kg lb",
    "pet": "pet dog cat",
    "choice": "switched upgraded over use prefers",
}
_TERMS_BY_TOPIC = {f"#{topic}": terms(words) for topic, words in _TOPICS.items()}
_SHAPES = {
    "#age": pattern(r"(?:is|am|i['’]?m) (?:now )?\d\d?"),
    "#home": pattern(r"(?:is|am|i['’]?m) (?:now |back )?in"),
    "#work": pattern(r"(?:is|am|i['’]?m) (?:now )?(?:an?|the)"),
    "#name": re.compile(" (?:called|named|goes by) "),
}
_CHANGE = pattern(
    """now|nowadays|these days|any ?more|no (?:longer|more)|instead|new|again|actually|meant?|wrong
    typo|correction|sorry|oops|mov(?:ed|ing)|relocated|settled|switch\\w*|chang\\w+|quit|left|sold
    stop\\w*|g[ai]ven? up|cancel\\w*|ended|closed|dropped|ditched|finished|done with|broke|split
    divorc\\w+|married|engaged|died|passed|promoted|resigned|retired|fired|laid off|joined|started
    turned|became|graduated|re(?:named|placed|scheduled)|upgraded|traded|raised|paid off|went|forget
    delete|remove|erase|wipe|remember\\w*|live in|work (?:at|for)|my (?:\\w+ ){1,3}is"""
)


def may_tell_of_a_change(text: str) -> bool:
    """A loose test of a message, for whether its nearest statements are worth searching for."""
    return _CHANGE.search(text) is not None


def topics_of(text: str) -> frozenset[str]:
    """The terms of a message or a statement, and the attributes that it touches."""
    found = terms(text)
    return found | {topic for topic in _TERMS_BY_TOPIC if _touches(topic, text, found)}


def count_shared_topics(own: frozenset[str], others: Sequence[str]) -> list[int]:
    """How many of these topics each text has. It is several times faster than `topics_of`."""
    attributes = own & _TERMS_BY_TOPIC.keys()
    wanted = own.union(*map(_TERMS_BY_TOPIC.__getitem__, attributes))
    terms_by_text = terms_among(wanted, others)
    counts = [len(own & found) for found in terms_by_text]
    for topic in attributes:
        touched = map(partial(_touches, topic), others, terms_by_text)
        counts = list(map(add, counts, touched))
    return counts


def _touches(topic: str, text: str, its_terms: frozenset[str]) -> bool:
    if not _TERMS_BY_TOPIC[topic].isdisjoint(its_terms):
        return True
    return topic in _SHAPES and _SHAPES[topic].search(text) is not None
