"""Sees proposals as their speaker's own statements, and reads what a model says they change."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from memhouse_extraction.candidate import Candidate, Kind, Proposal, Sensitivity
from memhouse_extraction.changes import rules
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.deduction import Premises, adds_details
from memhouse_extraction.window import Span, Window

AROUND_SPAN_CHARS = 150


def span_in_anchor(proposal: Proposal, window: Window) -> Span | None:
    return next((c.span for c in proposal.citations if c.turn.id == window.anchor.id), None)


def is_said_in(proposal: Proposal, span: Span, window: Window) -> bool:
    """Whether some of its words are in that part of the anchor."""
    spans = (c.span for c in proposal.citations if c.span and c.turn.id == window.anchor.id)
    return any(start < span[1] and span[0] < end for start, end in spans)


def as_own(proposal: Proposal, window: Window) -> OwnStatement | None:
    """None unless the anchor's speaker says it there, of themselves or their own affairs."""
    anchor, speaker = window.anchor, window.anchor.speaker
    is_theirs = speaker and not speaker.is_agent and proposal.subject in (None, speaker)
    if not (speaker and is_theirs and span_in_anchor(proposal, window)):
        return None
    return OwnStatement(
        id=None,
        message_id=anchor.id,
        text=proposal.statement,
        speaker_name=speaker.name or "",
        is_about_speaker=proposal.subject is not None,
        kind=proposal.kind,
        sensitivity=proposal.sensitivity,
        said_at=anchor.at,
        relevant_from=proposal.relevant_from,
        relevant_until=proposal.relevant_until,
        cue=proposal.cue,
    )


def with_cue(proposal: Proposal, window: Window, leads: Iterable[Span]) -> Proposal:
    """Note why it may replace something, if the rules or the scorer see a reason."""
    own, span = as_own(proposal, window), span_in_anchor(proposal, window)
    if own is None or span is None:
        return proposal
    said = window.anchor.text[max(0, span[0] - AROUND_SPAN_CHARS) : span[1] + AROUND_SPAN_CHARS]
    cue = "flagged" if any(is_said_in(proposal, each, window) for each in leads) else proposal.cue
    cue = rules.cue_of(own, said) or cue
    return proposal if cue == proposal.cue else replace(proposal, cue=cue)


def with_nominations(proposal: Proposal, candidate: Candidate, window: Window) -> Proposal:
    """Add the known statements that the model says it replaces or restates."""
    is_nominated = candidate.changes or candidate.replaces or candidate.restates is not None
    if not is_nominated or as_own(proposal, window) is None:
        return proposal
    others = [each for each in window.known if each.text != proposal.statement]
    if replaced := tuple(each for each in others if each.alias in candidate.replaces):
        return replace(proposal, cue="flagged", replaces=replaced)
    restated = next((each for each in others if each.alias == candidate.restates), None)
    if restated and not _can_stand_for(restated, proposal):
        restated = None
    return replace(proposal, cue="flagged" if candidate.changes else None, restates=restated)


def _can_stand_for(known: OwnStatement, proposal: Proposal) -> bool:
    """Storing the known wording must lose no name, number or date, and loosen no label."""
    premises = Premises((known.text,), proposal.subject, known.said_at, ())
    return (
        known.is_about_speaker == (proposal.subject is not None)
        and "instruction" not in (known.kind, proposal.kind)  # those are kept in their own words
        and proposal.sensitivity in (known.sensitivity, "public", "internal")
        and not adds_details(proposal.statement, premises)
    )


def in_known_words(proposal: Proposal, known: OwnStatement) -> Proposal:
    """The proposal as a repeat of the known statement, to which it then only adds a source."""
    is_private = known.sensitivity in ("personal", "restricted")
    return replace(
        proposal,
        statement=known.text,
        kind=cast(Kind, known.kind),
        sensitivity=cast(Sensitivity, known.sensitivity) if is_private else proposal.sensitivity,
        relevant_from=known.relevant_from,
        relevant_until=known.relevant_until,
        support="verified",
        restates=None,
    )
