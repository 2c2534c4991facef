"""Refuses a short near copy with one thing put for another: "allergic to nuts" for "to sesame".

Most of its words are borne out, so overlap lets it through. In a script without capitals, this is
also what notices a changed name.
"""

from memhouse_extraction.validation.claim import Claim, alike
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.names import is_given
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import UNSPACED, Word

_SHORT = 4  # words of content
_DESCRIBING = ("ant", "ful", "ive", "ous", "ble", "ial", "ly", "ings")
_LONG = 8  # letters: a shorter anagram is another word, as "diary" and "dairy", and no typo
_REACH = 12  # words
_MAX_SWAP = 2  # words
_MAX_UNSPACED_SWAP = 8  # characters or letter groups


def substitution(claim: Claim) -> Refusal | None:
    source = claim.source
    near = source.focus.union(source.prompt.words)
    new = [
        word
        for word in claim.content
        if word.role is Role.CONTENT
        and near.isdisjoint(claim.echoes.get(word, ()))
        and not (word.capital and is_given(word, claim, source.sentences))
    ]
    if not new or _may_be_the_verb(new[0], claim):
        return None
    if new[0].language is ENGLISH and len(claim.content) > _SHORT and _is_rewording(new, claim):
        return None
    first, last = new[0].position, new[-1].position
    limit = _MAX_UNSPACED_SWAP if UNSPACED.match(new[0].text) else _MAX_SWAP
    if last - first >= limit:
        return None
    before = [word for word in claim.words[:first] if word not in claim.name_words]
    after = claim.words[last + 1 : last + 2]
    # "Me too" and a bare yes have no words of their own to follow.
    agrees = source.prompt.words and source.focus.isdisjoint(claim.used)
    long = len(claim.content) > _SHORT
    used, words = claim.used, source.prompt.words if agrees else source.sentences
    for index, old in enumerate(words):
        if old.role is not Role.CONTENT or old in used or _is_inflection(old, new[0]):
            continue
        if long and _is_a_link(old, words[index + 1 : index + 3], used):
            continue
        lead = [word for word in words[max(0, index - _REACH) : index] if word.clause == old.clause]
        if (
            _is_copied(old, lead, used)
            and _same_lead(before, lead, old)
            and _same_sequel(after, words[index : index + limit + 1], used, limit)
        ):
            return Refusal.UNSUPPORTED
    return None


def _is_a_link(old: Word, following: list[Word], used: set[Word]) -> bool:
    """A verb that only leads to what the statement keeps, as in "working on a novel"."""
    leads_on = any(word in used and word.clause == old.clause for word in following)
    return leads_on and old.english.endswith(("ing", "ed")) and not old.capital


def _is_rewording(new: list[Word], claim: Claim) -> bool:
    """In a long statement, only a lone word that may be a noun is taken for a swap."""
    after_to = claim.words[new[0].position - 1].text == "to"
    return len(new) > 1 or after_to or new[0].text.endswith(_DESCRIBING)


def _may_be_the_verb(word: Word, claim: Claim) -> bool:
    """A verb is reworded more often than it is falsified, and may be irregular."""
    index = word.position
    if word.language.verb_last:
        return index == len(claim.words) - 1
    if word.language.code == "ar" and claim.people and claim.people[0].words[0].position:
        return not index
    if word.language is ENGLISH and word.text.endswith(("ed", "ing")) and not word.capital:
        return True
    if word.language.code == "de" and not claim.people and claim.content[1:2] == [word]:
        return not word.capital  # it stands second, and every noun has a capital
    lead = [w for w in claim.words[max(0, index - 2) : index] if not w.text.endswith("ly")]
    after_name = bool(lead) and lead[-1] in claim.name_words
    after_name = after_name or (index > 0 and claim.words[index - 1] in claim.name_words)
    after_kin = index > 0 and claim.words[index - 1].is_person and word.language is not ENGLISH
    return (
        after_name or after_kin or (word.negated and word is claim.content[0] and not word.capital)
    )


def _is_copied(old: Word, lead: list[Word], used: set[Word]) -> bool:
    """Whether the statement follows this clause: it has the words that lead up to the swap."""
    if old.language is not ENGLISH:
        return True
    followed = all(word in used for word in [word for word in lead if word.weight == 1][-2:])
    return followed and any(word.clause == old.clause for word in used)


def _is_inflection(old: Word, new: Word) -> bool:
    if old.language is ENGLISH:
        clipped = len(old.text) > 2 and new.text.startswith(old.text)  # "req" for "requests"
        clipped |= len(old.text) > 5 and new.text[2:] == old.text  # `negation` judges "ineligible"
        letters = sorted(old.text.rstrip("s"))
        return clipped or (len(letters) >= _LONG and letters == sorted(new.text.rstrip("s")))
    shared = 2 if old.language.code == "he" else 1  # its prepositions are prefixes
    return not old.capital and old.text[:shared] == new.text[:shared]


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
        return (len(rest) < limit or not rest[0].weight) and used.isdisjoint(rest)
    return any(_same(stated[0], word) for word in rest)


def _same(stated: Word, said: Word) -> bool:
    # "Is" stands where "am" stood, and "her" where "my" did.
    return stated.key == said.key or stated.text == said.text or not (stated.weight or said.weight)
