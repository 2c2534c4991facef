"""Checks that the speaker asserts the claim, rather than quoting, supposing or wishing it."""

import regex

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.english import ATTITUDES, TENTATIVE
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Mood, english_keys, preceding

_MOSTLY = 0.6
_PROSPECT = regex.compile(
    r"(?:is|was) (?:curious|(?:open|willing|eager|keen) to)\b|(?:offer(?:s|ed)|desires) to\b"
    r"|has an? (?:desire|ambition)\b"
)
_TENTATIVE_KEYS = english_keys(TENTATIVE)
_ATTITUDE_KEYS = english_keys(ATTITUDES)


def quoted(claim: Claim) -> Refusal | None:
    """Words that were passed on can tell of their author or the world, but not of the speaker."""
    if not claim.names(claim.speaker) or not _mostly(claim, "borrowed"):
        return None
    own = [w for w in claim.content if any(e.mood == "asserted" for e in claim.echoes.get(w, ()))]
    introduces = bool(own) and own[0] is claim.content[0]  # "Orla's brother…", "Orla's motto…"
    return None if introduces else Refusal.QUOTED


def not_asserted(claim: Claim) -> Refusal | None:
    if any(word.key in _TENTATIVE_KEYS or word.mood != "asserted" for word in claim.words):
        return None
    if claim.predicate and _PROSPECT.match(claim.text, claim.predicate[0].start):
        return None
    unreal = _mostly(claim, "supposed") or _fulfils_a_wish(claim) or _revives_the_past(claim)
    return Refusal.NOT_ASSERTED if unreal else None


def _fulfils_a_wish(claim: Claim) -> bool:
    """As "speaks Japanese" does with "I want to learn Japanese"."""
    if not claim.predicate or not _mostly(claim, "intended"):
        return False
    verb = claim.predicate[0]
    if verb.text.endswith("s") and claim.dates:
        return False  # "flies to Rome on Friday" is still a plan
    owns = verb.text == "has" and any(word.text in ("a", "an") for word in claim.predicate[1:2])
    return owns or (verb.weight > 0 and verb.key not in _ATTITUDE_KEYS)


def _revives_the_past(claim: Claim) -> bool:
    """As "lives in Cork" does with "I used to live in Cork"."""
    if not claim.predicate or not claim.predicate[0].text.endswith("s"):
        return False
    if claim.predicate[0].text == "was" or any(word.negated for word in claim.predicate):
        return False
    head = next((word for word in claim.predicate if word.weight), None)
    if head is None or head not in claim.echoes or head.text.endswith("ed"):
        return False
    leads = (preceding(echo, claim.source.words, 5) for echo in claim.echoes[head])
    return all("i used to" in " ".join(word.text for word in lead) for lead in leads)


def _mostly(claim: Claim, mood: Mood) -> bool:
    found = claim.echoes.items()
    only = sum(word.weight for word, echoes in found if all(e.mood == mood for e in echoes))
    return only > _MOSTLY * sum(word.weight for word in claim.echoes)
