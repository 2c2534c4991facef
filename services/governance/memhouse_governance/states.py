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


# The gates may still decide these. Saying a statement again moves it from no other state.
UNDECIDED = frozenset({State.PROPOSED, State.PROVISIONAL, State.HELD, State.RETRACTED})

MOVES: dict[State, frozenset[State]] = {
    State.PROPOSED: frozenset({State.ACTIVE, State.PROVISIONAL, State.HELD, State.REJECTED}),
    State.PROVISIONAL: frozenset({State.ACTIVE, State.REJECTED, State.RETRACTED}),
    State.HELD: frozenset({State.ACTIVE, State.PROVISIONAL, State.REJECTED, State.RETRACTED}),
    State.ACTIVE: frozenset({State.RETRACTED}),
    State.RETRACTED: frozenset({State.PROPOSED}),
}


class IllegalMove(RuntimeError):
    pass


def can_move(source: State, target: State) -> bool:
    return target in MOVES.get(source, ())


def check_move(source: State, target: State) -> None:
    if target is not source and not can_move(source, target):
        raise IllegalMove(f"Knowledge cannot go from {source} to {target}.")
