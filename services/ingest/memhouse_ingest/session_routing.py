"""Which session a turn belongs in. It is one person's, unless the turn asks for the group."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import InvalidArgument
from memhouse_ingest.peers import Peer
from memhouse_ingest.turns import Turn


class Address(NamedTuple):
    """What a turn says of its session. With no owner and no group, it names only the id."""

    scope_path: str
    key: str
    owner_key: str
    is_group: bool
    is_reply: bool  # an assistant says it to the owner, so it may follow them into a group

    @property
    def is_bare(self) -> bool:
        return not (self.owner_key or self.is_group)


class Session(NamedTuple):
    id: UUID
    scope_id: UUID
    key: str
    owner_key: str
    is_group: bool
    has_addressee: bool  # the person whom the address names is in this group
    was_passed_over: bool  # it is unclaimed, and was probably meant for somebody who has their own
    in_shared_scope: bool

    @property
    def is_unclaimed(self) -> bool:
        """It holds only turns that named nobody, such as a system prompt."""
        return not (self.owner_key or self.is_group)


def addressee_of(turn: Turn, peer: Peer | None) -> str | None:
    """The key of whoever's conversation it is. `peer` is the one that `peer_key` names."""
    is_person = peer is not None and peer.kind == "person"
    # Relays often put the person's key on every turn, also on a prompt that precedes their first.
    if turn.pinned or is_person:
        return turn.peer_key
    is_theirs = turn.role == "user" or (peer is None and turn.role == "system")
    return turn.with_peer_key or (turn.peer_key if is_theirs else None)


def _address_of(turn: Turn, peer: Peer | None) -> Address:
    owner_key = "" if turn.group else addressee_of(turn, peer) or ""
    is_reply = bool(owner_key) and turn.role == "assistant"
    return Address(turn.scope_path, turn.session_key, owner_key, turn.group, is_reply)


def addresses_of(turns: Sequence[Turn], peers: Mapping[str, Peer]) -> list[Address]:
    """For the turns of one call. A reply goes where its person spoke last in that call."""
    addresses, in_group = [], {}
    for turn in turns:
        address = _address_of(turn, peers.get(turn.peer_key))
        if turn.role == "user":
            in_group[turn.scope_path, turn.session_key, turn.peer_key] = turn.group
        elif address.is_reply and in_group.get(
            (turn.scope_path, turn.session_key, address.owner_key)
        ):
            address = address._replace(owner_key="", is_group=True, is_reply=False)
        addresses.append(address)
    return addresses


def reader_of(
    turn: Turn, session: Session, speaker: Peer | None, owner: Peer | None
) -> Peer | None:
    """Who reads the session from this turn on.

    A person's session is theirs alone, whichever agent answers in it. Nor does a relay's own Peer
    join a group, since a read that names nobody is made as that Peer.
    """
    if session.owner_key:
        return owner
    is_relay = speaker and speaker.kind == "agent" and turn.is_callers_own and not turn.pinned
    return None if session.is_group and is_relay else speaker


def choose(address: Address, sessions: Sequence[Session], place: str) -> Session | None:
    """Of the sessions that have the address's id. `place` is the turn's, as errors name it."""
    if address.is_group:
        return next((each for each in sessions if each.is_group), None)
    if address.owner_key:
        own = (each for each in sessions if each.owner_key == address.owner_key)
        joined = (each for each in sessions if address.is_reply and each.has_addressee)
        return next(own, None) or next(joined, None)
    if len(sessions) > 1:
        field = f"{place}with_peer_key"
        raise InvalidArgument(
            f"{field} is required: several conversations have this session_id. "
            "Name the person whose conversation it is, or set group.",
            field,
        )
    return next(iter(sessions), None)
