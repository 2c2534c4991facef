"""Checks that a statement denies what its source denies, and nothing else."""

from itertools import pairwise

import regex

from memhouse_extraction.validation.cells import cell_answer
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.clauses import clauses, sentences
from memhouse_extraction.validation.languages.english import (
    ENGLISH,
    NEGATIVE_SENSE,
    RARELY,
    REVERSING,
)
from memhouse_extraction.validation.languages.language import NEGATORS, Role
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word, english_keys, preceding

_REVERSING_KEYS = english_keys(REVERSING)
_NEGATIVE_KEYS = english_keys(NEGATIVE_SENSE)
_CHOOSING_KEYS = english_keys("prefer choose pick favour favor")
_NOT = r"\b(?:not|cannot|never|no) "
# A denial that sets a limit, and the words that set the same one without it.
_LIMITS = [
    (regex.compile(_NOT + denied), regex.compile(rf"\b(?:{affirmed})\b"))
    for denied, affirmed in (
        (r"(?:\w+ ){1,8}(?:unless|without|except)\b", r"only|needs?|require[sd]?"),
        (
            r"(?:\w+ ){0,3}(?:exceed|(?:more|later|longer) than)\b",
            r"cap|capped|limit|limited|maximum|within|up to|at most",
        ),
        (r"(?:\w+ ){0,3}(?:less|fewer) than\b", r"minimum|at least"),
    )
]
_REVERSING_ELSEWHERE = regex.compile(
    r"hass[et]$|odi[oa]$|d[eé]test|ненави|aufgehört|arrêt|dej[éó]$|бросил"
)
_PREFIXED = regex.compile(
    r"(?:un(?!der|i)|in(?=ac|cap|cor|dep|eli|exp|suf|val)|dis(?=sat|int|abl|hon|all))"
    r"(?P<base>\w{2,}(?:[yd]|ble|ive|ent|ect|are|ell|afe|ure|est|al|ar)|able)$"
)


def negation(claim: Claim) -> Refusal | None:
    if (answer := cell_answer(claim)) is not None:
        denies = any(w.negated or (_is_negative(w) and w not in claim.echoes) for w in claim.words)
        return Refusal.NEGATION_CHANGED if denies == answer else None
    checks = (_adds_denial, _drops_denial, _adds_reversal, _changes_prefix)
    changed = any(check(clause, claim) for clause in clauses(claim.words) for check in checks)
    return Refusal.NEGATION_CHANGED if changed else None


def _adds_denial(clause: list[Word], claim: Claim) -> bool:
    denied = [word for word in clause if word.negated]
    if not denied:
        return False
    if _gives_up(denied) and not _has_negative(claim):
        return False  # "not to give up" is to keep going
    echoed = [word for word in denied if word in claim.echoes]
    if not echoed:
        return not _has_negative(claim)
    # "Dislikes" and "does not like" agree, but "does not dislike" is the opposite.
    doubled = _gives_up(denied) or any(map(_is_negative, echoed))
    verdicts = [
        [echo.negated or (not doubled and _is_beside_negative(echo, claim)) for echo in found]
        for found in (claim.echoes[word] for word in echoed)
    ]
    # "Labour is not covered" puts what is denied first.
    subject = [] if claim.people else [w for w in clause if w in claim.echoes and not w.negated]
    fronted = any(all(echo.negated for echo in claim.echoes[word]) for word in subject)
    return not (fronted or any(map(all, verdicts)) or all(map(any, verdicts)))


def _drops_denial(clause: list[Word], claim: Claim) -> bool:
    suspect = [word for word in _without_the_rejected(clause) if word in claim.echoes]
    if any(word.negated or (_is_negative(word) and word not in claim.echoes) for word in clause):
        return False
    # "Gave up" may stand for a denial, unless it is the giving up that was denied.
    if _has_ended(clause) and _has_negative(claim) and not _has_denied_end(claim):
        return False
    if _restates_a_limit(clause, claim):
        return False
    keeps_negative = any(map(_is_negative, clause))
    return any(
        all(
            _is_denied_outright(echo, claim) or (not keeps_negative and _is_reversed(echo, claim))
            for echo in claim.echoes[word]
        )
        for word in suspect
    )


def _restates_a_limit(clause: list[Word], claim: Claim) -> bool:
    """ "Not without a pass" is "needs a pass", and "must not exceed" is "is capped at"."""
    stated = " ".join(word.english for word in clause)
    said = (" ".join(word.english for word in s) for s in sentences(claim.source.sentences))
    return any(old.search(each) and new.search(stated) for each in said for old, new in _LIMITS)


def _without_the_rejected(clause: list[Word]) -> list[Word]:
    """Leaves out the spaces of "prefers tabs over spaces", which the source may well deny."""
    if not any(word.key in _CHOOSING_KEYS for word in clause):
        return clause
    pivots = (n for n, word in enumerate(clause) if n and word.text in ("over", "to"))
    return clause[: next((n for n in pivots if clause[n - 1].weight == 1), None)]


def _adds_reversal(clause: list[Word], claim: Claim) -> bool:
    """As in "hates cats" for "I love cats"."""
    added = any(
        _reverses(word) and not word.negated and word not in claim.echoes for word in clause
    )
    return added and not _has_negative(claim)


def _changes_prefix(clause: list[Word], claim: Claim) -> bool:
    """ "Unhappy" agrees with "not happy", and with nothing else that has "happy" in it."""
    new = {word.text: word for word in clause if word.weight and word not in claim.echoes}
    bases = {_base(word): word for word in new.values()}
    for said in claim.source.sentences if new else ():
        stated = bases.get(said.text) or new.get(_base(said))
        if stated and said not in claim.used and stated.negated == said.negated:
            return True
    return False


def _is_denied_outright(echo: Word, claim: Claim) -> bool:
    """In "I don't take the bus to my job in Porto", the bus is denied and the job is not."""
    if not echo.negated:
        return False
    if echo in claim.source.prompt.words:
        # "No, I am at Bosch" denies the employer in the question, but not the working.
        ended = any(map(_is_negative, claim.content))
        return not ended and (echo.capital or claim.used.isdisjoint(claim.source.focus))
    before = preceding(echo, claim.source.words)
    if not any(word.role is Role.DENIES_REST for word in before):
        return not any(word.role is Role.MY for word in before[-1:])
    for word in reversed(before):
        if word.role in NEGATORS:
            break
        skipped = word.role is Role.CONTENT and word not in claim.used and word is not before[-1]
        if word.language.stemmer and (skipped or word.role is Role.MY):
            return False
    return True


def _is_reversed(echo: Word, claim: Claim) -> bool:
    """As smoking is in "I quit smoking" and "I gave up smoking"."""
    before = preceding(echo, claim.source.words, 3)
    if any(word.negated for word in before):
        return False
    last = [word for word in before if word.weight][-1:]
    return _gives_up(before[-2:]) or any(map(_reverses, last))


def _is_beside_negative(echo: Word, claim: Claim) -> bool:
    words = claim.source.words
    before = preceding(echo, words)
    after = words[echo.position + 1 : echo.position + 2] if echo in claim.source.focus else []
    return _has_ended(before) or any(map(_is_negative, (*before[-4:], *after)))


def _has_negative(claim: Claim) -> bool:
    said = [*claim.source.sentences, *claim.source.prompt.words]
    return _has_ended(said) or any(word.negated or _is_negative(word) for word in said)


def _has_denied_end(claim: Claim) -> bool:
    denied = [word for word in claim.source.sentences if word.negated]
    return _gives_up(denied) or any(map(_reverses, denied))


def _has_ended(words: list[Word]) -> bool:
    return _gives_up(words) or any((a.text, b.text) == ("used", "to") for a, b in pairwise(words))


def _gives_up(words: list[Word]) -> bool:
    return any((first.key, second.text) == ("give", "up") for first, second in pairwise(words))


def _reverses(word: Word) -> bool:
    if word.language is ENGLISH:
        return word.key in _REVERSING_KEYS or word.text in RARELY
    return bool(_REVERSING_ELSEWHERE.match(word.text))


def _is_negative(word: Word) -> bool:
    if word.language is ENGLISH:
        return word.key in _NEGATIVE_KEYS or word.text in RARELY or bool(_base(word))
    return _reverses(word) or "intoler" in word.text


def _base(word: Word) -> str:
    """What is left of a word such as "unhappy" without its prefix, or else nothing."""
    match = word.english.startswith(("un", "in", "dis")) and _PREFIXED.match(word.text)
    return match["base"] if match else ""
