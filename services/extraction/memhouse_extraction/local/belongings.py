"""The relatives, pets, possessions and loves that a passing "my" gives away."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memhouse_extraction.candidate import Candidate, Kind
from memhouse_extraction.local.inflection import listed, nouns, verbs
from memhouse_extraction.local.lexicon import PETS, REPORTING
from memhouse_extraction.local.prose import CLIPPED
from memhouse_extraction.local.specificity import weight
from memhouse_extraction.local.tree import Word
from memhouse_extraction.sensitive_topics import has_secret
from memhouse_extraction.window import Turn

KIN = nouns(
    """wife husband girlfriend boyfriend son daughter kid sister brother cousin niece nephew
    grandson granddaughter sibling"""
) | {"children", "grandchildren"}
POSSESSIONS = PETS | listed(
    """store shop business studio bakery restaurant farm garden car van bike motorbike boat guitar
    piano violin blog podcast"""
)
HARMLESS = listed("little big young younger youngest older oldest eldest new lovely amazing two")
# With one of these in the sentence, what is owned may be gone, or yet to come.
ABSENCE = (
    REPORTING
    | verbs(
        """die pass miss lose lost bury remember wish want imagine pretend dream dreamt start open
        plan sell sold stolen"""
    )
    | listed(
        """dead death late ex funeral grave memory memories goodbye divorce divorced broke left
        someday future will 'll would 'd not n't never no none mind"""
    )
)


class Telling(NamedTuple):
    """What a "my" phrase says about the speaker."""

    predicate: str  # follows the speaker's name
    kind: Kind
    word: Word  # the span reaches this far


def belongings(words: list[Word], anchor: Turn) -> Iterator[Candidate]:
    speaker = anchor.speaker
    if speaker is None or speaker.is_agent or not speaker.name:
        return
    if any(word.lower in ABSENCE or word.text in '"“”' for word in words):
        return
    for my in words:
        noun = my.head
        if my.lower != "my" or my.start == my.end or noun is None or noun.index < my.index:
            continue
        phrase = words[my.index + 1 : noun.index + 1]
        if told := _loved(phrase, words) or _owned(phrase, words):
            statement = f"{speaker.name}{told.predicate}."
            yield Candidate(
                statement=statement,
                span=anchor.text[my.start : told.word.end],
                source_ids=[anchor.alias],
                subject=speaker.key,
                kind=told.kind,
                confidence="implied",
                sensitivity="restricted" if has_secret(statement) else "personal",
                target="peer",
                relevant_from=None,
                relevant_until=None,
            )


def _loved(phrase: list[Word], words: list[Word]) -> Telling | None:
    """As in "my love of sailing"."""
    noun, link = phrase[-1], words[phrase[-1].index + 1]
    loved = link.child("pobj")
    if noun.lower not in ("love", "passion") or link.lower not in ("for", "of") or loved is None:
        return None
    described = words[link.index + 1 : loved.index + 1]
    bare = all(word.dep in ("amod", "compound") for word in described[:-1])
    if not (described and bare and weight(loved)) or loved.child("prep"):
        return None
    return Telling(f" has a {noun.lower} {link.lower} {_written(described)}", "preference", loved)


def _owned(phrase: list[Word], words: list[Word]) -> Telling | None:
    *between, noun = phrase
    past = any(word.tag == "VBD" for word in words)
    owned = CLIPPED.get(noun.lower, noun.lower)
    if owned not in KIN and (owned not in POSSESSIONS or past):
        return None
    # "My dance studio" is a studio, but "my dream shop" and "my step kid" are something else.
    sort = [w for w in between if w.dep == "compound" and weight(w) == 1 and owned not in KIN]
    if noun.dep == "compound" or not all(w.lower in HARMLESS or w in sort for w in between):
        return None
    thing = f"{_written(sort)} {owned}".lstrip()
    article = "an " if thing[0] in "aeio" else "a "
    article = "" if re.search(r"[^s]s$|children", owned) else article
    return Telling(f" has {article}{thing}", "relation" if owned in KIN else "fact", noun)


def _written(words: list[Word]) -> str:
    return " ".join(word.text for word in words)
