"""Refuses a short near copy with one thing put for another: "allergic to nuts" for "to sesame".

Most of its words are borne out, so overlap lets it through. In a script without capitals, this is
also what notices a changed name.
"""

from memhouse_extraction.validation.claim import Claim, alike
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import UNSPACED, Word

_SHORT = 4  # words of content; in a longer English statement, one new word is a paraphrase
_MAX_SWAP = 2  # words
_MAX_UNSPACED_SWAP = 8  # characters or letter groups


def substitution(claim: Claim) -> Refusal | None:
    near = claim.source.focus.union(claim.source.question)
    new = [
        word
        for word in claim.content
        if word.role is Role.CONTENT and near.isdisjoint(claim.echoes.get(word, ()))
    ]
    if not new or _may_be_the_verb(new[0], claim):
        return None
    if new[0].language is ENGLISH and len(claim.content) > _SHORT:
        return None
    first, last = claim.words.index(new[0]), claim.words.index(new[-1])
    limit = _MAX_UNSPACED_SWAP if UNSPACED.match(new[0].text) else _MAX_SWAP
    if last - first >= limit:
        return None
    before = [word for word in claim.words[:first] if word not in claim.name_words]
    after = claim.words[last + 1 : last + 2]
    used = {echo for echoes in claim.echoes.values() for echo in echoes}
    words = [word for word in claim.source.words if word in claim.source.focus]
    for index, old in enumerate(words):
        if old.role is not Role.CONTENT or old in used or _is_inflection(old, new[0]):
            continue
        if _is_copied(old, words, used) and _same_lead(before, words[:index], old) and _same_sequel(
            after, words[index : index + limit + 1], used, limit
        ):
            return Refusal.UNSUPPORTED
    return None


def _may_be_the_verb(word: Word, claim: Claim) -> bool:
    """A verb is reworded more often than it is falsified, and may be irregular."""
    index = claim.words.index(word)
    if word.language.verb_last:
        return index == len(claim.words) - 1
    if word.language.code == "ar" and not index:
        return True
    if word.language is ENGLISH and word.text.endswith(("ed", "ing")) and not word.capital:
        return True
    after_name = index > 0 and claim.words[index - 1] in claim.name_words
    return after_name or (word.negated and word is claim.content[0] and not word.capital)


def _is_copied(old: Word, words: list[Word], used: set[Word]) -> bool:
    """Whether the statement follows this clause: it has the words that lead up to the swap."""
    lead = [w for w in words if w.clause == old.clause and w.start < old.start and w.weight]
    if old.language is not ENGLISH:
        return True
    return all(word in used or word.role is Role.LIGHT for word in lead) and (
        not used.isdisjoint(word for word in words if word.clause == old.clause)
    )


def _is_inflection(old: Word, new: Word) -> bool:
    return old.language is not ENGLISH and not old.capital and old.text[0] == new.text[0]


def _same_lead(stated: list[Word], said: list[Word], old: Word) -> bool:
    if old.language.verb_last and not any(word.weight for word in stated):
        return not any(word.weight for word in said if word.clause == old.clause)
    if not (stated and said and _same(stated[-1], said[-1])):
        return False
    # Function words are everywhere: the word of substance before them must agree as well.
    leads = [[w for w in words if w.weight][-1:] for words in (stated, said)]
    if not leads[0]:
        return not any(word.weight for word in said if word.clause == old.clause)
    return bool(leads[1]) and (old.language is not ENGLISH or alike(leads[0][0], leads[1][0]))


def _same_sequel(stated: list[Word], said: list[Word], used: set[Word], limit: int) -> bool:
    """Whether the statement and the clause go on alike after the swap, or both end there."""
    rest = [word for word in said[1:] if word.clause == said[0].clause]
    if not stated:
        return len(rest) < limit and used.isdisjoint(rest)
    return any(_same(stated[0], word) for word in rest)


def _same(stated: Word, said: Word) -> bool:
    # "Is" stands where "am" stood, and "her" where "my" did.
    return stated.key == said.key or stated.text == said.text or not (stated.weight or said.weight)
