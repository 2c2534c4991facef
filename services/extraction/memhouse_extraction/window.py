"""The window: the message being extracted (the anchor) and the earlier ones that it may cite."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memhouse_extraction.own_statement import OwnStatement

Span = tuple[int, int]  # a start and an end in a text, in code points

OMISSION = " […] "


@dataclass(frozen=True, slots=True)
class Peer:
    """A person or an agent, as a speaker or as a statement's subject."""

    id: UUID
    key: str
    name: str | None
    is_agent: bool = False

    @property
    def offered_as(self) -> str:
        """What a prompt calls them among the possible subjects."""
        return self.key


@dataclass(frozen=True, slots=True)
class NamedPeer(Peer):
    """A person whom a shared document names. A model is told `alias`, and never their key."""

    alias: str = ""

    @property
    def offered_as(self) -> str:
        return self.alias


@dataclass(frozen=True, slots=True)
class Turn:
    """A message as the model sees it. `alias` stands for its id in the prompt."""

    id: UUID
    alias: str
    speaker: Peer | None
    role: str
    at: datetime  # in the speaker's own offset
    text: str
    shown: tuple[Span, ...] | None = None  # the parts that a model is sent; None for all of it
    is_document: bool = False  # it is a section of one
    is_dated: bool = True  # False if `at` is only the time of a document's upload

    @property
    def is_from_a_person(self) -> bool:
        """Whether it is a person's own turn, and not an agent's, a tool's or a document."""
        return self.speaker is not None and not self.speaker.is_agent and self.role == "user"

    @property
    def excerpt(self) -> str:
        """The text that a model is sent, with a mark wherever something is left out."""
        if self.shown is None:
            return self.text
        parts = [self.text[start:end] for start, end in self.shown]
        is_cut_short = bool(self.shown) and self.shown[-1][1] < len(self.text)
        return OMISSION.join([*parts, ""] if is_cut_short else parts)


@dataclass(frozen=True, slots=True)
class Window:
    """An anchor and the messages before it in its session, oldest first."""

    turns: tuple[Turn, ...]
    subjects: tuple[Peer, ...]  # the session's human participants
    agent_keys: frozenset[str]  # of every agent in the Account
    known: tuple[OwnStatement, ...] = ()  # the speaker's that a model is shown, nearest first

    @property
    def anchor(self) -> Turn:
        return self.turns[-1]

    @property
    def shown_turns(self) -> list[Turn]:
        """The turns of which a model is sent anything."""
        return [turn for turn in self.turns if turn.shown != ()]

    def before(self, turn: Turn) -> tuple[Turn, ...]:
        """The turns that came before this one, oldest first."""
        return self.turns[: [each.id for each in self.turns].index(turn.id)]
