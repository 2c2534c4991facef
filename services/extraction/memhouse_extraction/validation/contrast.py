"""Refuses a word that excludes the source's own: a son for a daughter, "bought" for "sold"."""

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.english_senses import KINDS, OPPOSITES
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import english_keys


def _rivals(groups: str) -> dict[str, frozenset[str]]:
    return {key: keys - {key} for keys in map(english_keys, groups.split(";")) for key in keys}


_KINDS = _rivals(KINDS)
_OPPOSITES = _rivals(OPPOSITES)


def contrast(claim: Claim) -> Refusal | None:
    stated = {word.key for word in claim.words}
    given = (*claim.source.sentences, *claim.source.prompt.words)
    left_out = [word for word in given if word.key not in stated]
    followed = {word.clause for word in claim.used & claim.source.focus}
    for word in claim.content:
        if word in claim.echoes or word.language is not ENGLISH:
            continue
        if word.key == "minut" and "half an hour" in claim.source.text.lower():
            continue  # 30 minutes for half an hour: `numbers` has compared them
        kinds, opposites = _KINDS.get(word.key, ()), _OPPOSITES.get(word.key, ())
        for said in left_out if kinds or opposites else ():
            opposed = said.clause in followed and said.negated == word.negated
            if said.key in kinds or (opposed and said.key in opposites):
                return Refusal.UNSUPPORTED
    return None
