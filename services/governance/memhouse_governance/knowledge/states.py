"""The states of a statement, and the legal transitions between them."""

from enum import StrEnum


class State(StrEnum):
    """Where a statement is in its lifecycle."""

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


def _states(names: str) -> frozenset[State]:
    return frozenset(map(State, names.split()))


# Passed both gates, and shown to its readers.
PLACED = _states("active needs_revalidation")
# Waiting for a curator, for more corroboration or for consent.
WAITING = _states("provisional held")
# Once placed, and ended by time.
LAPSED = _states("expired stale")
# The gates may still decide these.
UNDECIDED = WAITING | _states("proposed retracted")
# In these states the statement's subject is asked a validation question.
QUESTIONED = _states("provisional contested needs_revalidation")

_ENDED = _states("rejected superseded redacted retracted")

TRANSITIONS: dict[State, frozenset[State]] = {
    State.PROPOSED: _states("active provisional held rejected retracted"),
    State.PROVISIONAL: _ENDED | _states("active held contested"),
    State.HELD: _ENDED | _states("active provisional contested"),
    State.ACTIVE: _ENDED | _states("needs_revalidation expired contested"),
    State.NEEDS_REVALIDATION: _ENDED | _states("active expired stale contested"),
    State.CONTESTED: _ENDED | _states("proposed"),
    State.EXPIRED: _ENDED | _states("proposed contested"),
    State.STALE: _ENDED | _states("proposed contested"),
    State.REJECTED: _states("proposed redacted"),
    State.SUPERSEDED: _states("proposed provisional held redacted"),
    State.RETRACTED: _states("proposed redacted"),
    State.REDACTED: frozenset(),
}


class IllegalTransition(RuntimeError):
    """A bug: the code tried a change of state that `TRANSITIONS` does not list."""


def can_transition(source: State, target: State) -> bool:
    return target in TRANSITIONS[source]


def check_transition(source: State, target: State) -> None:
    if target is not source and not can_transition(source, target):
        raise IllegalTransition(f"Knowledge cannot go from {source} to {target}.")
