"""Decides whom a statement is about. The model's choice counts only where the words allow it."""

import regex

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.mentions import name_forms, whole_words
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.window import Peer

_OF_ONESELF = regex.compile(
    r"(?i)\b(?:i|im|ive|my|me|ich|mein\w*|yo|mis?|je|j|mon|ma|mes|я|меня|мо[йяи])\b|[私僕俺我]"
)
_OF_THE_LISTENER = regex.compile(r"(?i)\b(?:you|your|u|ur|du|dein\w*|t[úu]|vous|ты|вы)\b")
_UNNAMED_SPEAKER = regex.compile(r"(?i)^(?:(?:the )?(?:user|speaker)|s?he|his|her)\b")
_BEFORE_THE_SUBJECT = regex.compile(r"(?:[^,]{1,40}, |\W*)")  # such as "As of May, "


def resolve_subject(claim: Claim, key: str | None) -> Peer | Refusal | None:
    """A participant, None for the scope, or why there can be no subject."""
    chosen = next((p for p in claim.window.subjects if key in (p.offered_as, p.key)), None)
    first = claim.people[0] if claim.people else None
    is_leading = first and _BEFORE_THE_SUBJECT.fullmatch(claim.text, 0, first.start)
    leading = first.peer if first and is_leading else None
    is_first_person = bool(_OF_ONESELF.search(claim.turn.text, *claim.span))
    if claim.speaker and leading == claim.speaker:
        return claim.speaker
    if is_first_person and leading and not _is_referred_to(leading, claim):
        return Refusal.WRONG_SUBJECT
    if is_first_person and not leading and claim.names(claim.speaker):
        return claim.speaker
    if key is not None and chosen is None:
        return Refusal.MACHINE if key in claim.window.agent_keys else Refusal.UNKNOWN_SUBJECT
    if (chosen and not claim.names(chosen)) or _calls_nobody_by_name(claim):
        meant = chosen or claim.speaker
        return Refusal.NAMELESS_SUBJECT if meant and not meant.name else Refusal.SUBJECT_NOT_NAMED
    # Filed under the scope or somebody else, a fact about a person would escape their consent.
    return leading or chosen


def _is_referred_to(peer: Peer, claim: Claim) -> bool:
    """Whether the source names or addresses somebody other than its speaker."""
    is_named = any(whole_words(claim.said, form) for form in name_forms(peer.name or ""))
    return is_named or bool(_OF_THE_LISTENER.search(claim.near_span))


def _calls_nobody_by_name(claim: Claim) -> bool:
    """ "The user keeps bees" is no fact of the scope, unless the source speaks of such a user."""
    opening = _UNNAMED_SPEAKER.match(claim.text)
    words = opening[0].lower() if opening and not claim.people else ""
    return words in ("he", "she", "his", "her") or words not in claim.near_span.lower()
