"""Pure rules for which session a turn belongs in.

One `session_id` in a scope can name several sessions: one for each person, and one for the group.
A turn goes to a person's own session, unless it asks for the group.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import InvalidArgument
from memhouse_ingest.peers import Peer
from memhouse_ingest.turns import Turn

SessionName = tuple[str, str]  # a scope's path, and the request's `session_id`


class SessionAddress(NamedTuple):
    """What a turn says about its session. `key` is the request's `session_id`."""

    scope_path: str
    key: str
    owner_key: str  # the person whose conversation it is, or "" if the turn does not say
    is_group: bool
    is_reply: bool  # an assistant's turn for that person, which may go to a group that they are in

    @property
    def name(self) -> SessionName:
        return self.scope_path, self.key

    @property
    def is_key_only(self) -> bool:
        return not (self.owner_key or self.is_group)


class Session(NamedTuple):
    """One of the sessions that have a name. At most one has no owner."""

    id: UUID
    scope_id: UUID
    owner_key: str
    is_group: bool
    has_participants: bool = False
    participant_keys: frozenset[str] = frozenset()  # only those that the turns mention

    @property
    def is_unclaimed(self) -> bool:
        """Whether it holds only turns that named nobody, such as a system prompt."""
        return not (self.owner_key or self.is_group)


def addressee_of(turn: Turn, peer: Peer | None) -> str | None:
    """The key of the person whose conversation the turn is in. `peer` has the turn's `peer_key`."""
    # An unpinned key relays for anybody, so a reply does not belong to the key's own person.
    is_named = turn.peer_key_given or turn.role == "user"
    is_person = peer is not None and peer.kind == "person" and is_named
    # Agents often put the person's key on every turn, also on a prompt that precedes their first.
    if turn.pinned or is_person:
        return turn.peer_key
    names_the_person = turn.role == "user" or (peer is None and turn.role == "system")
    return turn.with_peer_key or (turn.peer_key if names_the_person else None)


def _address_of(turn: Turn, peer: Peer | None) -> SessionAddress:
    owner_key = "" if turn.group else addressee_of(turn, peer) or ""
    is_reply = bool(owner_key) and turn.role == "assistant"
    return SessionAddress(turn.scope_path, turn.session_key, owner_key, turn.group, is_reply)


def addresses_of(turns: Sequence[Turn], peers: Mapping[str, Peer]) -> list[SessionAddress]:
    """The addresses of one request's turns.

    A reply goes to the group if that is where its person last spoke in the same request.
    """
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


def participant_for(
    turn: Turn, session: Session, speaker: Peer | None, owner: Peer | None
) -> Peer | None:
    """The Peer whom this turn adds as a participant, and who can then read the session.

    A person's session has only them, whichever agent answers in it. A relay's own Peer does not
    join a group, because a read that names no reader is made as that Peer.
    """
    if session.owner_key:
        return owner
    is_relay = speaker and speaker.kind == "agent" and turn.is_callers_own and not turn.pinned
    return None if session.is_group and is_relay else speaker


def choose_session(
    address: SessionAddress, by_owner: Mapping[str, Session], field_prefix: str
) -> Session | None:
    """Pick among the sessions with the address's key. None if one must be created or claimed."""
    group = ownerless if (ownerless := by_owner.get("")) and ownerless.is_group else None
    if address.is_group:
        return group
    if address.owner_key:
        has_joined = group and address.is_reply and address.owner_key in group.participant_keys
        return by_owner.get(address.owner_key) or (group if has_joined else None)
    if len(by_owner) > 1:
        field = f"{field_prefix}with_peer_key"
        raise InvalidArgument(
            f"{field} is required: several conversations have this session_id. "
            "Name the person whose conversation it is, or set group.",
            field,
        )
    return next(iter(by_owner.values()), None)
