"""Which of a person's own actions to offer on a statement. The services decide what is allowed."""

from typing import NamedTuple

from memhouse.wire.json_codec import Json

LIVE = ("active", "provisional", "held", "needs_revalidation")
CONFIRMABLE = ("provisional", "contested", "needs_revalidation", "stale")
GUARDED = ("personal", "restricted")


class OwnActions(NamedTuple):
    is_subject: bool
    consent: bool
    confirm: bool
    make_private: bool
    contest: bool
    redact: bool


def own_actions(knowledge: Json, sources: list[Json], me: str, *, in_record: bool) -> OwnActions:
    """`in_record` is whether ListOwnKnowledge gave it."""
    subject, shared, state = knowledge["subject_key"], knowledge["shared"], knowledge["state"]
    is_live, is_guarded = state in LIVE, knowledge["sensitivity"] in GUARDED
    said_it = not knowledge["derivation"] and any(
        source["speaker_key"] == me and source["span"] and source["basis"] != "confirmed"
        for source in sources
    )
    # With no subject, a statement is its one speaker's or its uploader's. A shared one that
    # they did not say is in their record because it names them.
    is_only_source = knowledge["corroboration"] <= 1 and (said_it or (in_record and not shared))
    is_theirs = subject == me or (not subject and is_only_source)
    names_them = in_record and not subject and shared and not said_it
    awaits_curator = state == "contested" and shared and not subject
    return OwnActions(
        is_subject=subject == me,
        consent=subject == me and is_live and (is_guarded or not shared),
        confirm=is_theirs and state in CONFIRMABLE and not awaits_curator,
        make_private=said_it and is_live and (shared or not is_guarded),
        contest=(is_theirs or names_them) and is_live,
        redact=is_theirs and state != "redacted",
    )
