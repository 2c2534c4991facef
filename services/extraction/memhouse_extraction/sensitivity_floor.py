"""Raises a model's sensitivity label to `personal` if a statement has clearly private words."""

import re
from dataclasses import replace

from memhouse_extraction.candidate import Proposal
from memhouse_extraction.sensitive_topics import PRIVATE_MATTER, has_secret
from memhouse_extraction.window import Window

PERSON = re.compile(
    r"""\b(?:he|she|his|her|him
      | (?:the|a|an|\w+'s)\ (?:\w+\ )?
        (?:manager|boss|colleague|coworker|hire|intern|engineer|designer|director|lead|ceo|cto|user)
        (?='s|\ (?:is|was|has|had|got|earns|\w+ed)\b)
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
# With no parser, a name is a word that has a possessive or a singular verb after it.
NAME = re.compile(
    r"""\b(?!(?:The|An?|This|That|Each|Every|Any|All|There|It)\b)([^\W\d_][\w-]+)
    (?='s\b|\ (?:and\ [A-Z]|(?:got|left|lost|made|quit|took|went|broke|will|\w+ed)\b
      | \w+s\b(?!\ (?:are|were|have|go|must)\b)))""",
    re.VERBOSE,
)


def with_sensitivity_floor(proposal: Proposal, window: Window) -> Proposal:
    """Apply the floor to a message's proposal. A document's keeps the model's label."""
    if window.anchor.speaker is None or proposal.sensitivity not in ("public", "internal"):
        return proposal
    text = proposal.statement.replace("’", "'")
    private = PRIVATE_MATTER.search(text) or has_secret(text)
    if private and (proposal.subject or _mentions_person(text)):
        return replace(proposal, sensitivity="personal")
    return proposal


def _mentions_person(text: str) -> bool:
    """A capitalised topic word, as in "Salary is paid monthly", is not taken for a name."""
    return PERSON.search(text) is not None or any(
        name[0].isupper() and not PRIVATE_MATTER.fullmatch(name) for name in NAME.findall(text)
    )
