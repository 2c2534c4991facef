"""Chooses which of a speaker's statements the extractor is shown beside their message."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from operator import attrgetter

from memhouse_extraction.changes import rules
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.claim import both_ends
from memhouse_extraction.window import Turn, Window

MAX_SHOWN = 20
MAX_UNRELATED = 8  # of a longer memory, only the latest few are shown for no other reason


def can_be_shown(statement: OwnStatement, anchor: Turn) -> bool:
    """It holds now, or held after the anchor was said. A secret is not shown for comparison."""
    return statement.held_at(anchor.at) and statement.sensitivity != "restricted"


def nearest_to(
    anchor: Turn, recent: Sequence[OwnStatement], similar: Sequence[OwnStatement] = ()
) -> list[OwnStatement]:
    """Those `similar` in meaning, those that share a topic with the anchor, and the latest."""
    showable = [each for each in recent if can_be_shown(each, anchor)]
    texts = [each.text for each in showable]
    counts = (
        rules.count_shared_topics(rules.topics_of(both_ends(anchor.text)), texts) if texts else []
    )
    shared = dict(zip(showable, counts, strict=True))
    related = sorted(compress(showable, counts), key=shared.__getitem__, reverse=True)[:MAX_SHOWN]
    latest = showable if len(showable) <= MAX_SHOWN else showable[:MAX_UNRELATED]
    in_order = [*(each for each in similar if can_be_shown(each, anchor)), *related, *latest]
    return list({each.id: each for each in in_order}.values())[:MAX_SHOWN]


def nearest_to_forget(anchor: Turn, statements: Sequence[OwnStatement]) -> list[OwnStatement]:
    """For a request to forget, which may well mean a secret."""
    secrets = [each for each in statements if each.sensitivity == "restricted"][:MAX_UNRELATED]
    return [*secrets, *nearest_to(anchor, statements)][:MAX_SHOWN]


def with_known(
    windows: Sequence[Window], nearest: Sequence[Sequence[OwnStatement]]
) -> list[Window]:
    """Give each window its nearest statements. One has the same alias in all of them."""
    distinct = {each.id: each for shown in nearest for each in shown}.values()
    oldest_first = sorted(distinct, key=attrgetter("said_at", "text"))
    aliased = {s.id: s.with_alias(f"k{number}") for number, s in enumerate(oldest_first, 1)}
    return [
        replace(window, known=tuple(aliased[each.id] for each in shown))
        for window, shown in zip(windows, nearest, strict=True)
    ]
