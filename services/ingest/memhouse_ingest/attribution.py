"""Attributes each turn to its speaker, who need not be the Peer of the credential that sent it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memhouse_ingest import peers
from memhouse_ingest.peers import Peer
from memhouse_ingest.turns import Turn

# The text of each warning code that is stored with a message.
WARNINGS = {
    "not_a_user_turn": "Only a turn with role user gives facts. This one is stored as context.",
    "person_not_speaker": (
        "peer_key names a person, and only a turn with role user speaks for one. "
        "This one is stored as context, and not as their words."
    ),
    "no_peer_key": "No peer_key was sent, so this turn gives no facts about its speaker.",
    "agent_speaker": "peer_key names an agent, so this turn gives no facts about its speaker.",
    "erased": "The message with this request_id was erased, and is not stored again.",
    "no_name": "No peer_name is known for the speaker, so this turn gives no facts about them.",
}
# Those that any turn gets whose role is not user.
REPLY_WARNINGS = ("not_a_user_turn", "person_not_speaker")


def is_spoken_by(turn: Turn, peer: Peer) -> bool:
    """Whether the turn is the Peer's own words. Of a person's turns, only role `user` is."""
    return turn.role == "user" or peer.kind == "agent"


def peers_after(turns: Sequence[Turn], known: Mapping[str, Peer]) -> dict[str, Peer]:
    """Return the Peers with those that these turns create or name, applied in order."""
    result = dict(known)
    user_keys = {turn.peer_key for turn in turns if turn.role == "user"}
    for turn in turns:
        # Agents often put the person's key on every turn, so a system or tool turn creates no Peer.
        if turn.peer_key not in result and turn.role not in ("user", "assistant"):
            continue
        peer = result.get(turn.peer_key) or Peer.new(
            turn.peer_key, agent=turn.peer_key not in user_keys
        )
        # A name sent without a key is the user's, and must not be given to the relaying agent.
        names_this_peer = is_spoken_by(turn, peer) and (
            turn.peer_key_given or peer.kind == "person"
        )
        if names_this_peer and turn.peer_name and not peer.name:
            peer = replace(peer, name=turn.peer_name)
        result[turn.peer_key] = peer
    return result


def warning_for(turn: Turn, peer: Peer | None) -> str | None:
    """The code in WARNINGS for why this turn will give no facts, or fewer. None if all is well."""
    if peer is None:
        return "not_a_user_turn"
    if turn.role != "user":
        return "not_a_user_turn" if is_spoken_by(turn, peer) else "person_not_speaker"
    if peer.kind == "agent":
        return "agent_speaker" if turn.peer_key_given else "no_peer_key"
    return None if peer.name else "no_name"


def resolve_peers(turns: Sequence[Turn], known: Mapping[str, Peer]) -> dict[str, Peer]:
    """Like `peers_after`, but a credential may not create its own Peer again."""
    peers.require_not_erased((turn.peer_key for turn in turns if turn.is_callers_own), known)
    return peers_after(turns, known)
