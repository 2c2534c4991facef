"""Refuses a statement that has the source's own words, put together in another way."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.clauses import clauses
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import FIRST_PERSON, Role, listed
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word, english_keys

_DIRECTED = listed("to over than")
_MUTUAL = english_keys("marry meet date know next close similar relate engage")
_SPEAKER = "I"  # no word has this key, since keys are in lower case
_SAME_LEAD = 0.5  # what a shared preposition is worth, beside a shared word


def pairing(claim: Claim) -> Refusal | None:
    mixed = _is_turned_round(claim) or _is_crossed(claim) or _has_anothers_number(claim)
    return Refusal.UNSUPPORTED if mixed else None


def _is_turned_round(claim: Claim) -> bool:
    """As "coffee to tea" is for "tea to coffee", or "Tom manages Ana" for "Ana manages Tom"."""
    own = {word for m in claim.people if m.peer == claim.speaker for word in m.words}
    stated = set(_links(claim.words, own))
    if not stated:
        return False
    said = claim.source.sentences
    given = set(_links(said, {word for word in said if word.role is Role.ME}))
    return any((last, link, first) in given for first, link, last in stated - given)


def _links(words: list[Word], speaker: set[Word]) -> Iterator[tuple[str, str, str]]:
    """Two things, with the verb or the preposition that leads from one to the other."""
    for index, first in enumerate(words):
        if first.language is not ENGLISH or not (first.weight or first in speaker):
            continue
        for *between, last in (words[index + 1 : end] for end in _ends(index, len(words))):
            if last.clause != first.clause or not (last.weight or last in speaker):
                continue
            people = all(word.capital or word in speaker for word in (first, last))
            acts = people and between[0].weight and not between[0].capital
            if (acts or between[0].text in _DIRECTED) and between[0].key not in _MUTUAL:
                link = " ".join("to" if word.text in _DIRECTED else word.key for word in between)
                one, other = (_SPEAKER if word in speaker else word.key for word in (first, last))
                yield one, link, other


def _ends(index: int, length: int) -> range:
    return range(index + 3, min(index + 4, length) + 1)


def _is_crossed(claim: Claim) -> bool:
    """As "moved in 2015" is for "I married in 2015 and moved in 2018"."""
    details = [
        (lead, word)
        for lead, word in pairwise(claim.words)
        if _is_detail(word) and lead.role is Role.FUNCTION and word not in claim.name_words
    ]
    if not details:
        return False
    stated = {word.key for word in claim.words if word.weight}
    holding, offering = defaultdict[str, float](float), defaultdict[tuple[str, Role], float](float)
    leads = {word.key: lead.text for lead, word in details}
    for clause in clauses(claim.source.sentences):
        shared = sum({word.key: word.weight for word in clause if word.key in stated}.values())
        for lead, word in zip([clause[0], *clause], clause, strict=False):
            if word.key in leads:
                fit = shared - word.weight + _SAME_LEAD * (lead.text == leads[word.key])
                holding[word.key] = max(holding[word.key], len(stated) if _is_item(clause) else fit)
            elif _is_detail(word) and word.key not in stated:
                slot = lead.text, word.role
                offering[slot] = max(offering[slot], shared + _SAME_LEAD)
    return any(
        word.key in holding and offering[lead.text, word.role] > holding[word.key] + _SAME_LEAD / 2
        for lead, word in details
    )


def _has_anothers_number(claim: Claim) -> bool:
    """As "Finn is 4" has, from "Finn (7) and Aoife (4)"."""
    if not any(word.role is Role.NUMBER for word in claim.content):
        return False
    details = filter(_is_detail, claim.source.sentences)
    taken = {
        (name in claim.used, number in claim.used)
        for name, number in pairwise(details)
        if name.capital and number.role is Role.NUMBER and number.position - name.position <= 2
    }
    return taken == {(True, False), (False, True)}


def _is_detail(word: Word) -> bool:
    named = word.capital and word.role is Role.CONTENT and word.language.code != "de"
    return named or word.role is Role.NUMBER


def _is_item(clause: list[Word]) -> bool:
    """A clause such as "and in Lisbon" shares the verb of the one before it."""
    return not any(w.role in FIRST_PERSON or (w.weight and not _is_detail(w)) for w in clause)
