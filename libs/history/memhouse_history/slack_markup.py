"""Converts Slack's markup for mentions and links to the plain text that its readers saw."""

import re
from collections.abc import Callable
from xml.sax.saxutils import unescape

BRACKETED = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def plain_text(text: str, name_of: Callable[[str], str | None]) -> str:
    """Replace the markup. `name_of` returns the name for a user's or a channel's id."""

    def replacement(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        match target[:1]:
            case "@":
                return name_of(target[1:]) or label or target
            case "#":
                return f"#{label or name_of(target[1:]) or target[1:]}"
            case "!":  # a group, a date, or everybody
                return label or f"@{target[1:].partition('^')[0]}"
        if not label or target.endswith(label):
            return label or target.removeprefix("mailto:")
        return f"{label} ({target})"

    return unescape(BRACKETED.sub(replacement, text))
