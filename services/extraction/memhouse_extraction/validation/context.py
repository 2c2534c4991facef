"""Cites what models forget to: the question answered, and where a name or a date came from."""

from memhouse_extraction.validation.answers import answered
from memhouse_extraction.validation.claim import Claim, alike
from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.names import is_given, missing_names
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.source import REACH
from memhouse_extraction.validation.words import split
from memhouse_extraction.window import Turn

_SAME_STORY = 2  # words
_FOR_WANT_OF_WORDS = frozenset(
    {
        Refusal.UNSUPPORTED,
        Refusal.UNSUPPORTED_NAME,
        Refusal.UNSUPPORTED_NUMBER,
        Refusal.UNSUPPORTED_DATE,
    }
)


def with_context(claim: Claim, refusal: Refusal) -> Claim | None:
    """The same claim with more of the window cited, if that could lift the refusal."""
    if refusal not in _FOR_WANT_OF_WORDS:
        return None
    source, turns = claim.source, claim.window.turns
    earlier = turns[: turns.index(source.turn)]
    added = [*_asking_turn(claim, earlier), *_introducing_turns(claim, earlier)]
    if refusal in (Refusal.UNSUPPORTED_DATE, Refusal.UNSUPPORTED_NUMBER):
        added += _continued_turn(claim, earlier)
    if all(turn in source.cited for turn in added):
        return None
    cited = [turn for turn in turns if turn in source.cited or turn in added]
    return Claim.of(claim.text, source.turn, source.span, cited, claim.window)


def _asking_turn(claim: Claim, earlier: tuple[Turn, ...]) -> tuple[Turn, ...]:
    if not earlier:
        return ()
    source = claim.source
    prompt = answered(earlier[-1], source.turn.text, source.sentences, source.languages, REACH)
    new = [word for word in claim.content if word not in claim.echoes]
    return earlier[-1:] if any(alike(word, w) for word in new for w in prompt.words) else ()


def _continued_turn(claim: Claim, earlier: tuple[Turn, ...]) -> list[Turn]:
    """The speaker's previous turn, if the statement takes more from it than a date or a number."""
    source = claim.source
    own = [turn for turn in earlier if turn.role == "user" and turn.speaker == claim.speaker][-1:]
    if not own or claim.speaker is None:
        return []
    said = split(own[0].text, source.languages, max(0, len(own[0].text) - REACH))
    new = [w for w in claim.content if w.role is Role.CONTENT and w not in claim.echoes]
    taken = {word.key for word in new if any(alike(word, other) for other in said)}
    return own if len(taken) >= _SAME_STORY else []


def _introducing_turns(claim: Claim, earlier: tuple[Turn, ...]) -> list[Turn]:
    """Turns of users that give a missing name, as when "she" was Ana a moment ago."""
    missing = missing_names(claim) if earlier else []
    found = []
    for turn in reversed(earlier):
        if missing and turn.role == "user":
            said = split(turn.text, claim.source.languages, max(0, len(turn.text) - REACH))
            left = [name for name in missing if not is_given(name, claim, said)]
            found += [turn] * (len(left) < len(missing))
            missing = left
    return found
