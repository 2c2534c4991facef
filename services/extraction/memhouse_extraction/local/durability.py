"""Tells a lasting fact from a passing remark. `benchmarks/durability_fit.py` writes the weights."""

import re
from pathlib import Path

from memhouse_extraction.validation.words import ANY_MONTH
from memhouse_extraction.window import Window

WEIGHTS_FILE = Path(__file__).with_name("durability_weights.json")
BRIEF = 80  # characters
# "Today" becomes a date in any remark, so a date must not count for its precision.
DATE = re.compile(rf" (?:on|in) (?:the \w+ of )?(?:\d+ )?(?:{ANY_MONTH}) \d{{4}}")


def threshold(window: Window, *, is_news: bool) -> float:
    """The log-odds that a statement needs."""
    if is_news:  # a change that is missed leaves a stale fact behind
        return -2.5
    # People chat more with each other than with an assistant.
    is_chatter = len(window.subjects) > 1 and len(window.anchor.text) > BRIEF
    return 0.5 if is_chatter else -0.5
