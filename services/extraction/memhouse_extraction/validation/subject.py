"""Decides whom a statement is about. The model's choice counts only where the words allow it."""

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.language import FIRST_PERSON, Role
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.voice import is_about_the_speaker
from memhouse_extraction.window import Peer


def resolve_subject(claim: Claim, key: str | None) -> Peer | Refusal | None:
    """A participant, None for the scope, or why there can be no subject."""
    chosen = next((peer for peer in claim.window.subjects if peer.key == key), None)
    leading = _leading_person(claim)
    personal = any(word.role in FIRST_PERSON for word in claim.source.focus)
    if claim.speaker and claim.speaker == leading and personal:
        return claim.speaker
    if is_about_the_speaker(claim) and claim.names(claim.speaker):
        return claim.speaker
    if key is not None and chosen is None:
        return Refusal.MACHINE if key in claim.window.agent_keys else Refusal.UNKNOWN_SUBJECT
    if chosen and not chosen.name:
        return Refusal.NAMELESS_SUBJECT
    if chosen and not claim.names(chosen):
        return Refusal.SUBJECT_NOT_NAMED
    # Filed under the scope or somebody else, a fact about a person would escape their consent.
    return leading or chosen


def _leading_person(claim: Claim) -> Peer | None:
    """The participant whose name opens the statement, after a date at most."""
    if not claim.people:
        return None
    first = claim.people[0]
    before = [word for word in claim.content if word.start < first.words[0].start]
    return None if any(word.role is Role.CONTENT for word in before) else first.peer
