"""What can be known safely about a change with no model. The rules read only English.

Wrongly dropping a fact is worse than keeping a stale one, so every doubt counts against a change.
"""

from memhouse_extraction.changes.rules.corrections import corrected, is_bare_correction
from memhouse_extraction.changes.rules.cues import cue_of, is_news
from memhouse_extraction.changes.rules.forget import forget_requests, forget_targets
from memhouse_extraction.changes.rules.replacement import replacements_among
from memhouse_extraction.changes.rules.topics import (
    count_shared_topics,
    may_tell_of_a_change,
    topics_of,
)

__all__ = [
    "corrected",
    "count_shared_topics",
    "cue_of",
    "forget_requests",
    "forget_targets",
    "is_bare_correction",
    "is_news",
    "may_tell_of_a_change",
    "replacements_among",
    "topics_of",
]
