"""Checks what is wrong if one character is: addresses, commands, currencies, a.m. and p.m."""

import regex

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.source import REACH

_VERBATIM = regex.compile(
    r"`(?P<text>[^`]++)`|(?<![\w.+-])(?P<text>[\w.+-]++@[\w.-]*\w)"
    r"|https?://(?P<text>[^\s\"'<>]*[\w=])",
    regex.ASCII,
)
_CURRENCY = regex.compile(
    r"(?P<dollar>\$|\b(?:usd|dollars?|bucks)\b)|(?P<euro>€|\b(?:eur|euros?)\b)"
    r"|(?P<pound>£|\b(?:gbp|pounds?|quid)\b)|(?P<yen>¥|\b(?:jpy|yen)\b)"
    r"|(?P<rupee>₹|\b(?:inr|rupees?)\b)"
)
_CLOCK = regex.compile(r"\b(?P<hour>\d\d?)(?:[:.]\d\d)? ?(?P<half>[ap])\.?m\b")


def literals(claim: Claim) -> Refusal | None:
    source, stated = claim.source, claim.text.lower()
    others = (other.text[-REACH:] for other in source.others)
    said = "\n".join((source.text, source.prompt.text, *others)).lower()
    if any(match["text"] not in said for match in _VERBATIM.finditer(stated)):
        return Refusal.UNSUPPORTED_NAME
    if (currencies := _currencies(stated)) and (given := _currencies(said)) and currencies - given:
        return Refusal.UNSUPPORTED_NUMBER
    if times := set(_CLOCK.findall(stated)):
        said_times = set(_CLOCK.findall(said))
        if {hour for hour, _ in times - said_times} & {hour for hour, _ in said_times}:
            return Refusal.UNSUPPORTED_NUMBER
    return None


def _currencies(text: str) -> set[str | None]:
    return {match.lastgroup for match in _CURRENCY.finditer(text)}
