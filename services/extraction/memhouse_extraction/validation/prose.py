"""Stored prose calls people by name: never "I", and never by an opaque key."""

import regex

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.language import FIRST_PERSON, Role, listed
from memhouse_extraction.validation.machines import occurrences
from memhouse_extraction.validation.quotation import quoted_ranges
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word

_NUMBERED = listed("type phase part stage class level grade volume chapter act tier war division")
_IN_A_CODE = regex.compile(r"(?<=\w[./-])|\w{1,3}[./-]\w")  # A.I., I-95, I/O, my-app
_OPINION = regex.compile(r"\b(?:believes|thinks|feels|values|finds|sees|views|acknowledges)\b")
_MIN_KEY_LENGTH = 3  # a key such as "2" or "a" is in too many sentences to mean anything


def first_person(claim: Claim) -> Refusal | None:
    for previous, word in zip([None, *claim.words], claim.words, strict=False):
        if word.role in FIRST_PERSON and not _has_other_sense(word, previous, claim):
            return Refusal.FIRST_PERSON
    return None


def _has_other_sense(word: Word, previous: Word | None, claim: Claim) -> bool:
    if word in claim.name_words or _IN_A_CODE.match(claim.text, word.start):
        return True
    if word.role is Role.WE and claim.people and _OPINION.search(claim.text, 0, word.start):
        return True  # people in general: "believes that nature calms us"
    if any(start < word.start < end for start, end in quoted_ranges(claim.text)):
        return True
    written = claim.text[word.start : word.end]
    if written == "i" and claim.people:
        return True  # "in" or "and", in a language that was taken for English
    if previous is None or previous.sentence != word.sentence:
        return len(written) > 1 and written.isalpha() and written.isupper()
    if word.text != "i":
        return word.capital  # the US, My Neighbour Totoro
    apart = previous in claim.name_words or previous in claim.date_words
    titled = previous.capital and previous.role is Role.CONTENT and not apart
    adjoins = written == "I" and previous.clause == word.clause
    return adjoins and (titled or previous.text in _NUMBERED)


def opaque_key(claim: Claim) -> Refusal | None:
    """A key may stand only where it is also the name, or a word that the speaker used."""
    named = {word.start for word in claim.name_words}
    said = claim.source.text
    for peer in claim.window.subjects:
        if len(peer.key) < _MIN_KEY_LENGTH:
            continue
        for start in occurrences(claim.text, peer.key):
            is_name = start in named and (
                peer.key.isalpha() or any(True for _ in occurrences(peer.name or "", peer.key))
            )
            is_word = peer.key.isalpha() and next(occurrences(said, peer.key), None) is not None
            if not is_name and not is_word:
                return Refusal.OPAQUE_KEY if peer.name else Refusal.NAMELESS_SUBJECT
    return None
