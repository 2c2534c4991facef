"""Checks that a statement denies what its source denies, and nothing else."""

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.clauses import clauses
from memhouse_extraction.validation.languages.english import NEGATIVE_SENSE
from memhouse_extraction.validation.languages.language import NEGATORS, Role
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word, english_keys

_ENDS_OR_SHUNS = english_keys("quit stop hate dislike avoid detest")
_NEGATIVE_KEYS = english_keys(NEGATIVE_SENSE)


def negation(claim: Claim) -> Refusal | None:
    changed = any(
        _adds_denial(clause, claim) or _drops_denial(clause, claim)
        for clause in clauses(claim.words)
    )
    return Refusal.NEGATION_CHANGED if changed else None


def _adds_denial(clause: list[Word], claim: Claim) -> bool:
    denied = [word for word in clause if word.negated]
    if not denied:
        return False
    echoed = [word for word in denied if word in claim.echoes]
    if not echoed:
        return not any(word.negated or _is_negative(word) for word in claim.source.focus)
    # "Dislikes" and "does not like" agree, but "does not dislike" is the opposite.
    return not any(
        echo.negated or (_follows_negative(echo, claim) and not any(map(_is_negative, denied)))
        for echo in claim.echoes[echoed[0]]
    )


def _drops_denial(clause: list[Word], claim: Claim) -> bool:
    if any(word.negated for word in clause):
        return False
    echoed = [word for word in clause if word in claim.echoes]
    if any(_is_negative(word) and word not in claim.echoes for word in clause):
        return False
    keeps_negative = any(map(_is_negative, clause))
    return any(
        all(
            _is_denied_outright(echo, claim) or (not keeps_negative and _is_shunned(echo, claim))
            for echo in claim.echoes[word]
        )
        for word in echoed
    )


def _is_denied_outright(echo: Word, claim: Claim) -> bool:
    """In "I don't take the bus to my job in Porto", the bus is denied and the job is not."""
    if not echo.negated:
        return False
    before = _before(echo, claim)
    if not any(word.role is Role.DENIES_REST for word in before):
        return not any(word.role is Role.MY for word in before[-1:])
    for word in reversed(before):
        if word.role in NEGATORS:
            return True
        if word.role in (Role.CONTENT, Role.MY) and word.language.stemmer:
            return (
                word.role is Role.CONTENT
                and not any(word in e for e in claim.echoes.values())
                and before[-1] is word
            )
    return True


def _is_shunned(echo: Word, claim: Claim) -> bool:
    """As smoking is in "I quit smoking"."""
    before = _before(echo, claim)
    return bool(before) and before[-1].key in _ENDS_OR_SHUNS and not before[-1].negated


def _follows_negative(echo: Word, claim: Claim) -> bool:
    before = _before(echo, claim)
    used_to = any(
        a.text == "used" and b.text == "to" for a, b in zip(before, before[1:], strict=False)
    )
    return used_to or any(map(_is_negative, before[-3:]))


def _is_negative(word: Word) -> bool:
    return word.key in _NEGATIVE_KEYS


def _before(echo: Word, claim: Claim) -> list[Word]:
    """The words that precede one in its clause."""
    words = claim.source.words
    if echo not in words:
        return []
    return [word for word in words[: words.index(echo)] if word.clause == echo.clause]
