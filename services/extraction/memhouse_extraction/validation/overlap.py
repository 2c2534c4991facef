"""Checks that the source holds enough of the statement's words."""

import math

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.refusal import Refusal

# Against the square root of the length: one word of three will do, and two of fourteen.
_MIN_SUPPORT = 0.53


def coverage(claim: Claim) -> Refusal | None:
    source = claim.source
    total = sum(word.weight for word in claim.content)
    if not total:
        return None if claim.dates else Refusal.UNSUPPORTED
    in_span = any(echo in source.focus for found in claim.echoes.values() for echo in found)
    if not in_span and not (source.question and (claim.dates or not source.is_open_answer)):
        return Refusal.UNSUPPORTED
    borne_out = sum(word.weight for word in claim.echoes)
    return None if borne_out >= _MIN_SUPPORT * math.sqrt(total) else Refusal.UNSUPPORTED
