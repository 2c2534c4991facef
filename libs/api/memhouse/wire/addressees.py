"""Infers whom each reply is for (`with_peer_key`) from the users' turns near it.

A reply is any turn that is not a user's: an assistant's, a tool's or a system turn.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


class Envelope(NamedTuple):
    """The fields of a turn that decide which session it belongs to. An unset field is empty."""

    scope_path: str
    session_id: str
    role: str
    peer_key: str
    with_peer_key: str
    group: bool

    @property
    def is_reply(self) -> bool:
        return self.role not in ("", "user")


@dataclass
class _Session(Generic[Item]):
    """The latest user of one session, and the replies that still wait for an addressee."""

    latest_user: str | None = None  # empty if that turn does not say who the person is
    latest_user_in_group: str = ""
    waiting: list[tuple[Item, Envelope]] = field(default_factory=list)


def with_addressees(
    turns: Iterable[tuple[Item, Envelope | None]], people: Collection[str] = ()
) -> Iterator[tuple[Item, str | None]]:
    """Yield each item with its `with_peer_key`: None for a reply whose session has no user's turn.

    A reply is for the user who spoke last before it, or else first after it. A system turn that
    stands right before a user's turn is that user's. Each session's turns keep their order.
    `people` are keys that are known to belong to users, even before their first turn.
    """
    users = set(people)
    sessions: dict[tuple[str, str], _Session[Item]] = defaultdict(_Session)

    def address_waiting_replies(session: _Session[Item]) -> Iterator[tuple[Item, str | None]]:
        waiting, session.waiting = session.waiting, []
        for item, reply in waiting:
            # Agents often put the person's key on every turn of their conversation.
            named = reply.with_peer_key or (reply.peer_key if reply.peer_key in users else "")
            nearest = session.latest_user_in_group if reply.group else session.latest_user
            yield item, named or (None if session.latest_user is None else nearest)

    for item, turn in turns:
        if turn is None:
            yield item, ""
            continue
        session = sessions[turn.scope_path, turn.session_id]
        if turn.is_reply:
            session.waiting.append((item, turn))
            if turn.role != "system" and session.latest_user is not None:
                yield from address_waiting_replies(session)
            continue
        users.add(turn.peer_key)
        # With two keys, whose conversation it is depends on whether the speaker is an agent.
        session.latest_user = turn.peer_key if turn.with_peer_key in ("", turn.peer_key) else ""
        if turn.group:
            session.latest_user_in_group = turn.peer_key
        yield from address_waiting_replies(session)
        yield item, turn.with_peer_key
    for session in sessions.values():
        yield from address_waiting_replies(session)
