"""Decides which buttons a person sees on a statement that is about them or came from them.

This only affects what is shown: the services enforce what is allowed.
"""

from typing import NamedTuple

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import PageRequest

LIVE_STATES = ("active", "provisional", "held", "needs_revalidation")
CONFIRMABLE_STATES = ("provisional", "contested", "needs_revalidation", "stale")
CORRECTABLE_STATES = (*LIVE_STATES, "contested", "expired", "stale")
SENSITIVE = ("personal", "restricted")


class SubjectActions(NamedTuple):
    """Whether the person is the statement's subject, and which actions to offer them."""

    is_subject: bool
    consent: bool
    confirm: bool
    make_private: bool
    contest: bool
    redact: bool
    correct: bool
    forget: bool


def offered_actions(
    page_request: PageRequest, knowledge: Json, sources: list[Json], *, in_record: bool
) -> SubjectActions:
    """`in_record` is whether ListOwnKnowledge lists the statement."""
    me = page_request.me["person"]["peer_key"]
    subject, shared, state = knowledge["subject_key"], knowledge["shared"], knowledge["state"]
    is_live, is_sensitive = state in LIVE_STATES, knowledge["sensitivity"] in SENSITIVE
    said_it = knowledge["author_key"] == me or (
        not knowledge["derivation"]
        and any(
            source["speaker_key"] == me and source["span"] and source["basis"] != "confirmed"
            for source in sources
        )
    )
    # With no subject, a statement is its one speaker's or its uploader's. A shared one that
    # they did not say is in their record because it names them.
    is_only_source = knowledge["corroboration"] <= 1 and (said_it or (in_record and not shared))
    is_theirs = subject == me or (not subject and is_only_source)
    names_them = in_record and not subject and shared and not said_it
    awaits_curator = state == "contested" and shared and not subject
    # Without its sources, it is theirs if its subject said it, or if nobody else could have.
    is_from_them = subject == me and knowledge["evidence"] == "direct"
    has_say = said_it or is_from_them or (in_record and not shared and not subject)
    # Rewording what others read needs the right to write in its scope.
    may_reword = not shared or page_request.writes_in(knowledge["scope_path"])
    is_correctable = state in CORRECTABLE_STATES and not knowledge["derivation"]
    # A corrected, edited or merged wording is forgotten through the statement that took its place.
    is_reworded = state == "superseded" and not knowledge["outdated_at"]
    return SubjectActions(
        is_subject=subject == me,
        consent=subject == me and is_live and (is_sensitive or not shared),
        confirm=is_theirs and state in CONFIRMABLE_STATES and not awaits_curator,
        make_private=said_it and is_live and (shared or not is_sensitive),
        contest=(is_theirs or names_them) and is_live,
        redact=is_theirs and state != "redacted",
        correct=has_say and is_correctable and may_reword,
        forget=has_say and not is_reworded,
    )
