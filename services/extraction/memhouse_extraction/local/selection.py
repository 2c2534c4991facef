"""Chooses among a message's claims. Small talk gives only its best ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memhouse_extraction.candidate import Candidate
from memhouse_extraction.local.claims import Claim
from memhouse_extraction.local.strength import FAINT, STRONG

PLAIN_LENGTH = 80  # characters


@dataclass(frozen=True, slots=True)
class Findings:
    """What one sentence gives. Its belongings count only if none of its claims does."""

    claims: list[Claim]
    belongings: list[Candidate]


def selected(findings: Sequence[Findings], *, plain: bool) -> Iterator[Candidate]:
    claims = [claim for found in findings for claim in found.claims]
    best = max(claims, key=lambda claim: claim.strength, default=None)

    def is_kept(claim: Claim) -> bool:
        return plain or claim.strength >= (FAINT if claim is best else STRONG)

    for found in findings:
        yield from [claim.candidate for claim in found.claims if is_kept(claim)] or found.belongings


def is_plain(text: str, findings: Sequence[Findings], sentences: int) -> bool:
    """Whoever writes briefly, or writes little but facts, means each of them to be noted."""
    stating = sum(bool(found.claims) for found in findings)
    return len(text) <= PLAIN_LENGTH or stating >= 0.75 * sentences
