"""What a model may claim, and what a claim becomes once it is validated."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from memhouse_extraction.own_statement import OwnStatement, UpdateCue
from memhouse_extraction.window import Peer, Span, Turn

ClaimKind = Literal["fact", "preference", "relation", "skill", "plan", "event"]
Kind = Literal[ClaimKind, "instruction"]  # an instruction is only ever said, never deduced
ConfidenceLevel = Literal["stated", "implied", "inferred"]
Sensitivity = Literal["public", "internal", "personal", "restricted"]
Target = Literal["peer", "scope", "account"]
Evidence = Literal["direct", "indirect"]
Support = Literal["verbatim", "verified"]


class Candidate(BaseModel):
    """One claim in a model's answer. Nothing in it is trusted yet."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    statement: str
    span: str
    source_ids: list[str]
    subject: str | None
    kind: Kind
    confidence: ConfidenceLevel
    sensitivity: Sensitivity
    target: Target
    relevant_from: str | None
    relevant_until: str | None
    # Some servers ignore the schema, so these may be missing.
    changes: bool = False
    replaces: list[str] = Field(default_factory=list)
    restates: str | None = None

    @property
    def is_secret(self) -> bool:
        """A secret is masked only if it is extracted.

        So the `local` provider never drops one for its grammar, its worth or a guess that it is
        make-believe.
        """
        return self.sensitivity == "restricted"


@dataclass(frozen=True, slots=True)
class Citation:
    """A message that a proposal cites. One without a span is only context, not support."""

    turn: Turn
    span: Span | None


@dataclass(frozen=True, slots=True)
class Proposal:
    """A candidate that passed the exact checks. It is ready for the gates once it has `support`."""

    statement: str
    subject: Peer | None  # None if it is about the scope, and no person
    kind: Kind
    evidence: Evidence
    confidence: float
    sensitivity: Sensitivity
    target: Target
    relevant_from: datetime | None
    relevant_until: datetime | None
    citations: tuple[Citation, ...]
    support: Support | None  # None until the verifier confirms it
    is_restatement: bool = False  # so once the verifier confirms it, it is `verbatim`
    cue: UpdateCue | None = None
    # What a model says of the speaker's known statements. The verifier has yet to confirm it.
    replaces: tuple[OwnStatement, ...] = ()
    restates: OwnStatement | None = None
