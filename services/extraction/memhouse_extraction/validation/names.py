"""Checks that the names in a statement come from the source."""

from itertools import pairwise

from memhouse_dates.vocabulary import MONTHS, WEEKDAYS
from memhouse_extraction.validation.claim import Claim, alike
from memhouse_extraction.validation.clauses import clauses
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import Role, listed
from memhouse_extraction.validation.mentions import Mention, mentions
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word, preceding

_CALENDAR = MONTHS.keys() | WEEKDAYS.keys()
_PRONOUNS = listed("he she him her his it they them there")
_SINGULAR_VERBS = listed("is was has does")
_COLLECTIVES = listed("staff personnel")
_COMMON_ENDINGS = ("s", "ing", "tion", "ment", "ity", "ness", "ly", "ed")


def names(claim: Claim) -> Refusal | None:
    given = not missing_names(claim) and all(_is_present(m, claim) for m in claim.people[1:])
    return None if given else Refusal.UNSUPPORTED_NAME


def missing_names(claim: Claim) -> list[Word]:
    """A capital marks a name, as katakana does. Elsewhere `substitution` has to find it."""
    source = claim.source
    stated = [word for word in claim.content if _is_name(word, claim)]
    # A name in another sentence, or another turn, cannot stand in for the one in the span.
    missing = [word for word in stated if not is_given(word, claim, source.sentences)]
    if missing and not _has_rival(claim, missing):
        said = [*source.words, *source.lent]
        return [word for word in missing if not is_given(word, claim, said)]
    return missing


def _is_name(word: Word, claim: Claim) -> bool:
    if "ァ" <= word.text[0] <= "ヺ":
        return True
    if not word.capital or word.role is not Role.CONTENT:
        return False
    index = word.position
    if word.language.code == "de" and (word.is_person or _follows_an_article(word, claim)):
        return False
    if index and claim.words[index - 1].sentence == word.sentence:
        return True
    if word.language is not ENGLISH:
        return not claim.people
    if _opens_a_compound(word, claim):
        return False
    following = claim.words[index + 1].text if index + 1 < len(claim.words) else ""
    common = word.is_person or word.text in _COLLECTIVES or word.text.endswith(_COMMON_ENDINGS)
    return not common or (word.text.endswith("s") and following in _SINGULAR_VERBS)


def _opens_a_compound(word: Word, claim: Claim) -> bool:
    """As in "Error code E14", where the source's own name or code says which thing is meant."""
    match claim.words[word.position + 1 : word.position + 3]:
        case [noun, label] if noun in claim.echoes and label in claim.echoes:
            coded = claim.text[label.end : label.end + 1].isdecimal()
            return coded and not noun.capital and not noun.text.endswith(("s", "ed"))
    return False


def _follows_an_article(word: Word, claim: Claim) -> bool:
    """German capitalises every noun, but puts "a", "his", "das" or a number before no name."""
    return any(
        lead.role is Role.NUMBER
        or (lead.text.startswith(("ein", "sein", "ihr", "das")) and not lead.weight)
        for lead in preceding(word, claim.words, 1)
    )


def is_given(name: Word, claim: Claim, said: list[Word]) -> bool:
    if name.language is not ENGLISH:
        # German joins its nouns.
        joined = name.language.code == "de" and any(
            len(word.key) > 3 and (word.key in name.text or name.key in word.text) for word in said
        )
        return joined or any(alike(name, word) for word in said)
    # Stems are too loose here: Austria is not Australia, nor Julia Julian.
    if any(word.key == name.key or word.text == name.text for word in said):
        return True
    if name in claim.acronyms:
        return True
    initials = "".join(word.text[0] for word in said if word.capital)
    if claim.text[name.start : name.end].isupper() and name.text in initials:
        return True
    run = _capitalised_run(name, claim.words)
    # "United States" for US, and "Ph.D." for PhD or "Star Craft" for Starcraft.
    short = {"".join(word.text[0] for word in run), "".join(word.text for word in run)}
    short |= {"usa"} if "us" in short else set()
    return len(run) > 1 and any(word.capital and word.text in short for word in said)


def _capitalised_run(name: Word, words: list[Word]) -> list[Word]:
    first = last = name.position
    while first and words[first - 1].capital:
        first -= 1
    while last + 1 < len(words) and words[last + 1].capital:
        last += 1
    return words[first : last + 1]


def _is_present(mention: Mention, claim: Claim) -> bool:
    """A second participant is named in the source, or is the only one who can be listening."""
    source = claim.source
    if mention.peer in (claim.speaker, claim.people[0].peer):
        return True
    if mentions(source.turn.text, source.words, [mention.peer]):
        return True
    implied = len(claim.window.subjects) == 2 or mentions("", source.lent, [mention.peer])
    return bool(implied) and not _has_rival(claim, list(mention.words))


def _has_rival(claim: Claim, missing: list[Word]) -> bool:
    """Whether the source has another name at this point, which the statement left out."""
    clause = max(
        clauses(claim.source.sentences),
        key=lambda clause: sum(word.weight for word in clause if word in claim.used),
        default=[],
    )
    present = [(peer.name or "").lower() for peer in claim.window.subjects]
    leads = {
        lead.text
        for lead, word in pairwise(clause)
        if word.capital
        and word.role is Role.CONTENT
        and word not in claim.used
        and word.text not in _CALENDAR
        and not any(name.startswith(word.text) for name in present)
    }
    if any(word.english in _PRONOUNS for word in clause):
        return any(w.position and claim.words[w.position - 1].text in leads for w in missing)
    return bool(leads)
