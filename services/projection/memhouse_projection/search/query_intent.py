"""Tells from an English query's grammar what sort of answer it wants."""

import re
from typing import NamedTuple

_YOU = r"(?:you|u|yuo|ya|the\ (?:assistant|bot|ai))"
_PAST = (
    r"(?:\w+[^e\W]ed|said|told|gave|given|made|wrote|written|sent|put|had|came|found|thought|drew"
    r"|showed|shown|taught|built|chose|brought|broke|laid|took|ran|did|got|were)"
)
# These are about what the assistant has stored, which is what the person said.
_REMEMBERING = r"(?:remember|recall|forg[eo]t|sav|stor|not(?:e|ing)|know|kne|hear|learn|record)"
_WANTS_REPLY = re.compile(
    rf"""\b(?:
        (?:did|didn'?t|have|haven'?t|had|were|weren'?t)\ {_YOU}\ (?!(?:\w+\ )?{_REMEMBERING})
      | {_YOU}(?:'ve|'d|\ have)?\ (?:just\ |once\ |also\ )?(?!{_REMEMBERING}){_PAST}\b
      | (?<!in\ )(?:your|ur)\ (?!memory|notes|records|help)
      | (?:from|by|according\ to)\ {_YOU}\b
      | (?:was\ i|i\ was)\ (?:told|advised|given|shown|recommended)
      | (?:earlier|previous|those|that)\ (?:suggestion|recommendation|advice|tip|answer|repl)
    )""",
    re.VERBOSE,
)
_OVERVIEW = re.compile(
    r"\b(?:summar(?:y|i[sz]e)|sum up|recap|overview|timeline|chronolog\w+"
    r"|(?:in )?(?:what|which|the) (?:order|sequence)(?= (?:did|do|in|that|have|i|we)\b)"
    r"|over time|(?:throughout|across) (?:all )?(?:our|my|the) (?:conversation|chat|session)s?)\b"
)
_ABOUT_PAST = re.compile(r"\b(?:did|was|were|had|used to|at first|originally|initially|ever)\b")
_PERFECT = re.compile(r"\b(?:has|have) \w+(?: \w+)? (?:\w+(?:ed|en|ght)|done|made|read|met|won)\b")
_ABOUT_SELF = re.compile(
    r"\b(?:(?:have|am|are) (?:i|we)|(?:is|are|s) (?:my|our)|i (?:said|told|mentioned)"
    r"|remind me|remember|(?:tell me|know) (?:what|where|when|who|which|my)"
    r"|(?:wh\w+|how (?:many|much|often|old))(?: \w+){0,3} do (?:i|we))\b"
)
_ASKS_FOR_HELP = re.compile(
    r"\b(?:(?:can|could|would|will) (?:you|u)|pl(?:ease|s|z)|help|should|how (?:do|can|would|to)"
    r"|what(?: are|'s| is) (?:some|an?|the best)|(?:any|some) (?:good|ideas|tips)|suggest|recommend"
    r"|i(?:'m| am)? (?:want|need|looking|planning|trying))\b"
    r"|^(?:write|make|draft|explain|plan|show|find|give|fix|create|compare|book)\b"
)
_ASKS_AMOUNT = re.compile(r"\bhow (?:many|much|long|old|often)\b")
_ASKS_WHEN = re.compile(
    r"\W*(?:(?:since |until )?when|how long|(?:\w+ )?(?:what|which) (?:day|date|month|year)"
    r"|wann|quand|cuando|quando|wanneer|когда)\b|.*(?:いつ|什么时候|언제)"
)


class QueryIntent(NamedTuple):
    """What a query asks for, apart from its topic."""

    wants_reply: bool  # "what did you recommend?"
    wants_overview: bool  # "summarise my...", "in what order did I..."
    is_about_past: bool
    is_request: bool  # it asks for help, and not for a memory
    asks_amount: bool
    asks_when: bool

    @property
    def wants_current_value(self) -> bool:
        return not (self.is_about_past or self.wants_overview or self.is_request)


def intent_of(folded_query: str) -> QueryIntent:
    text = folded_query.replace("’", "'")
    wants_reply, wants_overview = bool(_WANTS_REPLY.search(text)), bool(_OVERVIEW.search(text))
    asks_amount, asks_when = bool(_ASKS_AMOUNT.search(text)), bool(_ASKS_WHEN.match(text))
    # "How many have I read?" asks for the latest count, but "What have I read?" for all of them.
    is_about_past = bool(_ABOUT_PAST.search(text) or (_PERFECT.search(text) and not asks_amount))
    recalls = wants_reply or wants_overview or is_about_past or asks_amount or asks_when
    is_request = bool(_ASKS_FOR_HELP.search(text)) and not (recalls or _ABOUT_SELF.search(text))
    return QueryIntent(
        wants_reply, wants_overview, is_about_past, is_request, asks_amount, asks_when
    )
