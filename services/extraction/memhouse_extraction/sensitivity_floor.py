"""Raises a model's sensitivity label if a statement has a secret, or clearly private words."""

from dataclasses import replace

from memhouse_extraction.candidate import Proposal
from memhouse_extraction.window import Window
from memhouse_sensitivity.disclosure import discloses_secret
from memhouse_sensitivity.persons import mentions_person
from memhouse_sensitivity.topics import PRIVATE_MATTER, has_secret


def with_sensitivity_floor(proposal: Proposal, window: Window) -> Proposal:
    """A secret becomes `restricted` wherever it is from. Only a message's becomes `personal`."""
    text = proposal.statement.replace("’", "'")
    names_secret = has_secret(text)
    if names_secret:  # the statement may leave out the value, which is to be masked all the same
        sources = (each.turn.text[slice(*each.span)] for each in proposal.citations if each.span)
        if any(map(discloses_secret, (text, *sources))):
            return replace(proposal, sensitivity="restricted")
    if window.anchor.speaker is None or proposal.sensitivity not in ("public", "internal"):
        return proposal
    private = names_secret or PRIVATE_MATTER.search(text)
    if private and (proposal.subject or mentions_person(text)):
        return replace(proposal, sensitivity="personal")
    return proposal
