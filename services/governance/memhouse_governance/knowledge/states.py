"""The states of knowledge, and the legal moves between them."""

from enum import StrEnum


class State(StrEnum):
    PROPOSED = "proposed"
    ACTIVE = "active"
    PROVISIONAL = "provisional"
    HELD = "held"
    REJECTED = "rejected"
    NEEDS_REVALIDATION = "needs_revalidation"
    CONTESTED = "contested"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    STALE = "stale"
    REDACTED = "redacted"
    RETRACTED = "retracted"


def _states(words: str) -> frozenset[State]:
    return frozenset(map(State, words.split()))


PLACED = _states("active needs_revalidation")
WAITING = _states("provisional held")
LAPSED = _states("expired stale")
# The gates may still decide these.
UNDECIDED = WAITING | _states("proposed retracted")
# These yield a question for the subject.
QUESTIONED = _states("provisional contested needs_revalidation")

_ENDINGS = _states("rejected superseded redacted retracted")

MOVES: dict[State, frozenset[State]] = {
    State.PROPOSED: _states("active provisional held rejected retracted"),
    State.PROVISIONAL: _ENDINGS | _states("active held contested"),
    State.HELD: _ENDINGS | _states("active provisional contested"),
    State.ACTIVE: _ENDINGS | _states("needs_revalidation expired contested"),
    State.NEEDS_REVALIDATION: _ENDINGS | _states("active expired stale contested"),
    State.CONTESTED: _ENDINGS | _states("proposed"),
    State.EXPIRED: _ENDINGS | _states("proposed contested"),
    State.STALE: _ENDINGS | _states("proposed contested"),
    State.REJECTED: _states("proposed redacted"),
    State.SUPERSEDED: _states("proposed provisional held redacted"),
    State.RETRACTED: _states("proposed redacted"),
    State.REDACTED: frozenset(),
}


class IllegalMove(RuntimeError):
    pass


def can_move(source: State, target: State) -> bool:
    return target in MOVES[source]


def check_move(source: State, target: State) -> None:
    if target is not source and not can_move(source, target):
        raise IllegalMove(f"Knowledge cannot go from {source} to {target}.")
