"""Checks that the source holds enough of the statement's words."""

import math

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.clauses import clauses
from memhouse_extraction.validation.languages.language import Role, listed
from memhouse_extraction.validation.refusal import Refusal

# Support is weighed against the square root of the statement's length, so that one word of three
# will do, and two of fourteen. A long span holds more words by chance, and so must give more.
_MIN_SUPPORT = 0.53
_SHORT_SPAN, _LONG_SPAN = 8, 30
_CHANCE = 0.25
_ADDRESSED = 0.5  # what "you" bears out of a second participant's name
_ADDITIONS = listed("and but who und y et и")


def coverage(claim: Claim) -> Refusal | None:
    source = claim.source
    total = sum(word.weight for word in claim.content)
    if not total:
        return None if claim.dates else Refusal.UNSUPPORTED
    if claim.used.isdisjoint(source.focus) and not _answers(claim):
        return Refusal.UNSUPPORTED
    borne_out = sum(word.weight for word in claim.echoes)
    several = len({mention.peer for mention in claim.people}) > 1
    if borne_out and several and any(word.role is Role.YOU for word in source.sentences):
        borne_out += _ADDRESSED
    length = min(max(sum(word.weight for word in source.sentences), _SHORT_SPAN), _LONG_SPAN)
    needed = _MIN_SUPPORT * math.sqrt(total) * (length / _SHORT_SPAN) ** _CHANCE
    return None if borne_out >= needed else Refusal.UNSUPPORTED


def _answers(claim: Claim) -> bool:
    """The span may be a bare yes, date or number. The rules for those then compare it."""
    prompt = claim.source.prompt
    counts = any(word.role is Role.NUMBER for word in claim.content)
    return bool(prompt.words) and (not prompt.is_open or bool(claim.dates) or counts)


def added_clause(claim: Claim) -> Refusal | None:
    """A clause of new words may reword something, but not when the source has nothing left."""
    if any(word.weight and word not in claim.used for word in claim.source.sentences):
        return None
    content = set(claim.content)
    for clause in clauses(claim.words):
        adds = clause[0].text in _ADDITIONS and sum(w.weight for w in clause if w in content) > 1
        if adds and claim.echoes.keys().isdisjoint(clause):
            return Refusal.UNSUPPORTED
    return None
