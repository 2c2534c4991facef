"""What the verifier can be asked: whether a statement, a replacement or a request holds."""

from dataclasses import dataclass
from uuid import uuid4

from memhouse_extraction.candidate import Citation, Proposal
from memhouse_extraction.own_statement import Forgetting, OwnStatement, Replacement
from memhouse_extraction.window import Peer, Turn, Window


@dataclass(frozen=True, slots=True)
class Claim:
    """A statement to verify, and the conversation that it was taken from."""

    statement: str
    citations: tuple[Citation, ...]
    window: Window
    is_narrowed: bool = False  # only the cited words are shown, as the rest did not get through

    @classmethod
    def citing_all(cls, statement: str, window: Window) -> "Claim":
        """A claim that rests on the whole of the window's anchor."""
        anchor = window.anchor
        return cls(statement, (Citation(anchor, (0, len(anchor.text))),), window)


def _ended(earlier: OwnStatement) -> str:
    day = earlier.said_at.date()
    return f'This, said on {day}, no longer holds or was a mistake: "{earlier.text}"'


def replacement_claim(replacement: Replacement) -> Claim:
    """The later statement stands in for its source, which is not at hand."""
    later = replacement.later
    speaker = Peer(uuid4(), "speaker", later.speaker_name)
    turn = Turn(uuid4(), "m1", speaker, "user", later.said_at, later.text)
    window = Window((turn,), (speaker,), frozenset())
    return Claim.citing_all(_ended(replacement.earlier), window)


def proposed_replacement_claim(
    replacement: Replacement, proposal: Proposal, window: Window
) -> Claim:
    """If the proposal is the later of the two, the verifier reads its message."""
    if replacement.later.id:
        return replacement_claim(replacement)
    return Claim(_ended(replacement.earlier), proposal.citations, window)


def forgetting_claim(forgetting: Forgetting, window: Window) -> Claim:
    name = forgetting.statement.speaker_name or "The user"
    asks = f'{name} asks the assistant to erase this from its memory: "{forgetting.statement.text}"'
    return Claim(asks, (Citation(window.anchor, forgetting.span),), window)
