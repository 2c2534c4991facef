"""Checks that the names in a statement come from the source."""

from memhouse_extraction.validation.claim import Claim, alike
from memhouse_extraction.validation.languages.english import ENGLISH, PEOPLE
from memhouse_extraction.validation.languages.language import Role, listed
from memhouse_extraction.validation.mentions import Mention, mentions
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.words import Word, split
from memhouse_extraction.validation.source import REACH
from memhouse_extraction.window import Turn

_SINGULAR_VERBS = listed("is was has does")
_COMMON_ENDINGS = ("s", "ing", "tion", "ment", "ity", "ness", "ly", "ed")


def names(claim: Claim) -> Refusal | None:
    given = not missing_names(claim) and all(_is_present(m, claim) for m in claim.people[1:])
    return None if given else Refusal.UNSUPPORTED_NAME


def missing_names(claim: Claim) -> list[Word]:
    """A capital marks a name, as katakana does. In other scripts, `substitution` has to find it."""
    source = claim.source
    missing = [w for w in claim.content if _is_name(w, claim) and not _is_given(w, claim, source.words)]
    if missing and not _has_rival(claim):
        return [word for word in missing if not _is_given(word, claim, source.lent)]
    return missing


def introducing_turns(claim: Claim) -> list[Turn]:
    """Earlier turns of users that give a missing name, as when "she" was Ana a moment ago."""
    turns, languages = claim.window.turns, claim.source.languages
    missing = missing_names(claim) if claim.source.turn is not turns[0] else []
    found = []
    for turn in reversed(turns[: turns.index(claim.source.turn)]):
        if missing and turn.role == "user":
            said = split(turn.text, languages, max(0, len(turn.text) - REACH))
            left = [name for name in missing if not _is_given(name, claim, said)]
            found += [turn] * (len(left) < len(missing))
            missing = left
    return found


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
        return joined or any(alike(name, word) for word in said)
    # Stems are too loose here: Austria is not Australia, nor Julia Julian.
    if any(word.key == name.key or word.text == name.text for word in said):
        return True
    initials = "".join(word.text[0] for word in said if word.capital)
    return claim.text[name.start : name.end].isupper() and name.text in initials


def _is_present(mention: Mention, claim: Claim) -> bool:
    """A second participant is named in the source, or is the only one who can be listening."""
    source = claim.source
    if mention.peer in (claim.speaker, claim.people[0].peer):
        return True
    if mentions(source.turn.text, source.words, [mention.peer]):
        return True
    implied = len(claim.window.subjects) == 2 or mentions("", source.lent, [mention.peer])
    return bool(implied) and not _has_rival(claim)


def _has_rival(claim: Claim) -> bool:
    """Whether the source has a name at this point that the statement left out."""
    used = {echo for echoes in claim.echoes.values() for echo in echoes}
    present = [(peer.name or "").lower() for peer in claim.window.subjects]
    return any(
        word.capital
        and word.role is Role.CONTENT
        and word not in used
        and not any(name.startswith(word.text) for name in present)
        for word in claim.nearest_clause[1:]
    )
