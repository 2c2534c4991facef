"""The window: the message being extracted (the anchor) and the earlier ones that it may cite."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID


@dataclass(frozen=True, slots=True)
class Peer:
    """A person or an agent, as a speaker or as a statement's subject."""

    id: UUID
    key: str
    name: str | None
    is_agent: bool = False


@dataclass(frozen=True, slots=True)
class Turn:
    """A message as the model sees it. `alias` stands for its id in the prompt."""

    id: UUID
    alias: str
    speaker: Peer | None
    role: str
    at: datetime  # in the speaker's own offset
    text: str


@dataclass(frozen=True, slots=True)
class Window:
    """An anchor and the messages before it in its session, oldest first."""

    turns: tuple[Turn, ...]
    subjects: tuple[Peer, ...]  # the session's human participants
    agent_keys: frozenset[str]  # of every agent in the Account

    @property
    def anchor(self) -> Turn:
        return self.turns[-1]
