"""The relatives, pets and possessions that a passing "my" gives away: "I'm off to my shop"."""

import re
from collections.abc import Iterator

from memhouse_extraction.candidate import Candidate
from memhouse_extraction.local.inflection import listed, nouns, verbs
from memhouse_extraction.local.lexicon import PETS, REPORTING
from memhouse_extraction.local.tree import Word
from memhouse_extraction.window import Turn

KIN = nouns(
    """wife husband girlfriend boyfriend son daughter kid sister brother cousin niece nephew
    grandson granddaughter"""
) | {"children", "grandchildren"}
POSSESSIONS = PETS | listed(
    """store shop business studio bakery restaurant farm garden car van bike motorbike boat guitar
    piano blog podcast"""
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


def belongings(words: list[Word], anchor: Turn) -> Iterator[Candidate]:
    speaker = anchor.speaker
    if speaker is None or speaker.is_agent or not speaker.name:
        return
    if any(word.lower in ABSENCE or word.text in '"“”' for word in words):
        return
    past = any(word.tag == "VBD" for word in words)
    for my in words:
        noun = my.head
        if my.lower != "my" or my.start == my.end or noun is None or noun.index < my.index:
            continue
        between = words[my.index + 1 : noun.index]
        lasting = noun.lower in KIN or (noun.lower in POSSESSIONS and not past)
        if lasting and all(word.lower in HARMLESS for word in between):
            article = "" if re.search(r"[^s]s$|children", noun.lower) else "a "
            yield Candidate(
                statement=f"{speaker.name} has {article}{noun.lower}.",
                span=anchor.text[my.start : noun.end],
                source_ids=[anchor.alias],
                subject=speaker.key,
                kind="relation" if noun.lower in KIN else "fact",
                confidence="implied",
                sensitivity="internal",
                target="peer",
                relevant_from=None,
                relevant_until=None,
            )
