"""A Slack message's text, as its readers saw it."""

import re
from collections.abc import Callable
from xml.sax.saxutils import unescape

BRACKETED = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def plain_text(text: str, name_of: Callable[[str], str | None]) -> str:
    """`name_of` knows people and channels by their ids."""

    def spelt(found: re.Match[str]) -> str:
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

    return unescape(BRACKETED.sub(spelt, text))
