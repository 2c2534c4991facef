"""Checks that the source holds enough of the statement's words."""

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import UNSPACED, Word

_MIN_SHARE = 0.3
_MAX_SWAP = 2  # words
_MAX_UNSPACED_SWAP = 8  # characters or letter groups


def coverage(claim: Claim) -> Refusal | None:
    source = claim.source
    total = sum(word.weight for word in claim.content)
    if not total:
        return None if claim.dates else Refusal.UNSUPPORTED
    in_span = any(echo in source.focus for found in claim.echoes.values() for echo in found)
    if not in_span and not (source.question and (claim.dates or not source.is_open_answer)):
        return Refusal.UNSUPPORTED
    borne_out = sum(word.weight for word in claim.echoes)
    return None if borne_out >= _MIN_SHARE * total else Refusal.UNSUPPORTED


def substitution(claim: Claim) -> Refusal | None:
    """Refuses a near copy with one thing put for another: "allergic to nuts" for "to sesame"."""
    focus = claim.source.focus
    asked = set(claim.source.question)
    new = [
        word
        for word in claim.content
        if word.role is Role.CONTENT
        and not any(echo in focus or echo in asked for echo in claim.echoes.get(word, ()))
    ]
    if not new:
        return None
    first, last = claim.words.index(new[0]), claim.words.index(new[-1])
    limit = _MAX_UNSPACED_SWAP if UNSPACED.match(new[0].text) else _MAX_SWAP
    if not first or last - first >= limit or _may_be_the_verb(claim, new[0]):
        return None
    after = claim.words[last + 1] if last + 1 < len(claim.words) else None
    for old in _between(claim, claim.words[first - 1], after, limit):
        inflected = (
            old.language is not ENGLISH and old.text[0] == new[0].text[0] and not old.capital
        )
        if not inflected:
            return Refusal.UNSUPPORTED
    return None


def _may_be_the_verb(claim: Claim, word: Word) -> bool:
    """A verb is reworded more often than falsified, and may be irregular."""
    if word.language.verb_last:
        return word is claim.words[-1]
    return (
        word.start
        and claim.words[claim.words.index(word) - 1] in claim.name_words
        or word.negated
        and word is claim.content[0]
    )


def _between(claim: Claim, before: Word, after: Word | None, limit: int) -> list[Word]:
    """The first unused word of each short stretch of the source that has these same neighbours."""
    words = [word for word in claim.source.words if word in claim.source.focus]
    used = {echo for found in claim.echoes.values() for echo in found}
    opens = before in claim.name_words or claim.words.index(before) <= len(claim.name_words)
    found = []
    for index, word in enumerate(words):
        if word.role is not Role.CONTENT or word in used:
            continue
        left = words[index - 1] if index else None
        if not (left and left.key == before.key) and not (opens and word.language.verb_last):
            continue
        for right in [*words[index + 1 : index + 1 + limit], None][:limit]:
            ends = right is None or right.clause != word.clause
            if (after is None and ends) or (after and right and right.key == after.key):
                found.append(word)
            if right is None or ends or right in used:
                break
    return found
