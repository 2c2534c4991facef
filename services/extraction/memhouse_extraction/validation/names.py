"""Checks that the names in a statement come from the source."""

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.english import ENGLISH, PEOPLE
from memhouse_extraction.validation.languages.language import Role, listed
from memhouse_extraction.validation.mentions import mentions
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word

_SINGULAR_VERBS = listed("is was has does")
_COMMON_ENDINGS = ("s", "ing", "tion", "ment", "ity", "ness", "ly", "ed")
_MIN_NICKNAME = 3


def names(claim: Claim) -> Refusal | None:
    """A capital marks a name, as katakana does. In other scripts, `substitution` has to find it."""
    said = [*claim.source.words, *claim.source.lent]
    for word in claim.content:
        if _is_name(word, claim) and not _is_given(word, claim, said):
            return Refusal.UNSUPPORTED_NAME
    return None if _participants_are_given(claim, said) else Refusal.UNSUPPORTED_NAME


def _is_name(word: Word, claim: Claim) -> bool:
    if "ァ" <= word.text[0] <= "ヺ":
        return True
    if not word.capital or word.role is not Role.CONTENT:
        return False
    index = claim.words.index(word)
    if index and claim.words[index - 1].sentence == word.sentence:
        return True
    if word.language is not ENGLISH:
        return not claim.people
    following = claim.words[index + 1].text if index + 1 < len(claim.words) else ""
    common = word.text in PEOPLE or word.text.endswith(_COMMON_ENDINGS)
    return not common or (word.text.endswith("s") and following in _SINGULAR_VERBS)


def _is_given(name: Word, claim: Claim, said: list[Word]) -> bool:
    if name.language is not ENGLISH:
        # German capitalises every noun, and joins them.
        joined = name.language.code == "de" and any(
            len(word.key) > 3 and (word.key in name.text or name.key in word.text) for word in said
        )
        return joined or name in claim.echoes
    # Stems are too loose here: Austria is not Australia, nor Julia Julian.
    if any(word.key == name.key or word.text == name.text for word in said):
        return True
    initials = "".join(word.text[0] for word in said if word.capital)
    return claim.text[name.start : name.end].isupper() and name.text in initials


def _participants_are_given(claim: Claim, said: list[Word]) -> bool:
    """A second participant must be named, called by a short name, or spoken to."""
    source = claim.source
    for mention in claim.people[1:]:
        if mention.peer in (claim.speaker, claim.people[0].peer):
            continue
        name = mention.words[0].text
        spoken_to = any(
            word.role is Role.YOU
            or word.text in ("thanks", "thank")
            or (word.capital and len(word.text) >= _MIN_NICKNAME and name.startswith(word.text))
            for word in said
        )
        if not spoken_to and not mentions(source.turn.text, source.words, [mention.peer]):
            return False
    return True
