"""Finds requests to forget, and their targets. Forgetting cannot be undone: both must be clear."""

import re
from itertools import islice

from memhouse_extraction.changes.rules.attributes import attributes_of
from memhouse_extraction.changes.rules.reading import Reading, read
from memhouse_extraction.changes.rules.terms import LIVING_BEINGS, names_in, pattern, terms
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.verbatim import is_meant
from memhouse_extraction.window import Span, Window

MAX_MESSAGE_LENGTH = 4000  # a longer one is mostly pasted text
MAX_REQUESTS = 5
MAX_TARGETS = 10  # a request that fits more statements is too vague

_POLITE = (
    r"(?:please|pl[sz]|kindly|(?:can|could|would|will) (?:you|u)"
    r"|i(?: want| need|['’]?d like| would like) (?:you|u) to)"
)
_DELETE = r"(?:delete|remove|erase|wipe|scrub|drop|take|clear|purge|strike)"
_KEEP = r"(?:remember|retain|store|keep|save)"
_UNSAYING = (
    r"i (?:never |didn['’]?t |ever |even |just )?(?:said|say|mentioned|told you) (?:that|it)"
)
# What follows a request with no punctuation: "…and remember that", "my address I moved".
_NEXT_CLAUSE = (
    r"(?: (?:and|because|cause|since) (?:remember|note|i|im|we|it)\b"
    r"|(?<=\w{4})(?<!that|what|here|when|hing|tuff|fact|much|ever|part) (?:i|im)\b)"
)
_REQUEST = re.compile(
    r"(?:^|(?<=[.!?,;\n])|(?<= so )|(?<= and )|(?<= but )|(?= please| pls)) ?"
    r"(?P<request>(?:(?:ok|okay|oh|omg|oops|hey|actually|also|now|and|just|btw) ){0,3}"
    rf"(?P<polite>(?:{_POLITE} ){{0,3}})(?:just )?"
    rf"(?:(?P<forget>forget|un-?remember|pretend(?= {_UNSAYING}))"
    rf"|(?P<delete>{_DELETE})|stop (?:remembering|storing)"
    rf"|(?:do not|don['’]?t|i (?:do not|don['’]?t) want (?:you|u) to"
    rf"|i['’]?d rather (?:you|u) (?:didn['’]?t|not)) (?P<keep>{_KEEP}))"
    rf" (?P<target>(?:(?!{_NEXT_CLAUSE})(?:[^.!?,;\n]|[.,](?=\w))){{1,160}}))"
    rf"(?=[.!?,;\n]|$|{_NEXT_CLAUSE})",
    re.IGNORECASE,
)
# Every request has one of these. Looking for them first is many times faster.
_VERBS = ["forget", "remember", "pretend", "storing", *re.findall(r"\w+", _DELETE + _KEEP)]
_FROM_MEMORY = pattern(
    """(?:from|out of|in) (?:(?:your|ur) (?:memory|memories|records|notes)|memory$|my profile
    what (?:you|u) (?:know|remember)(?: about me)?)"""
)
_WHAT_I_SAID = pattern(
    """(?:what(?:ever)?|everything|anything|all|the (?:thing|stuff|part|bit))(?: that)? \
(?:i(?:['’]ve)? (?:just |ever )?(?:said|told (?:you|u)|mentioned|shared)|(?:you|u) know)\
(?: earlier| before)?
    (?:that )?i (?:ever |just )?(?:said|mentioned|told (?:you|u))(?: that)?
    (?:everything|anything|(?:any|all|the) (?:info|information|details))(?= about)"""
)
# These mean what the turn before gave.
_TAKES_BACK = re.compile(rf"(?i)(?:that )?{_UNSAYING}(?: please| pls| lol)?")
_IT = re.compile(r"(?i)(?:it|that)(?: please| pls)?(?: and (?:never|don['’]?t) .*)?")
_OF_ONESELF = re.compile(
    r"(?:about |the fact )?(?:my|our|(?:that|where|who|how \w+) (?:i|im|my|we))\b", re.I
)
_NOT_FOR_GOOD = pattern(
    """for (?:an? |the |this |one )?(?:sec|second|moment|minute|bit|while|now|today|tonight|question
    answer|once)|if|unless|except|but|when|not|pretend|imagine"""
)
_PRIVACY = pattern(
    "priva\\w+|stored|memory|confidential|personal|remember\\w*|saved|shared?|profile"
)
_FILLER = terms("please pls thanks ever earlier fact thing stuff info details im m ve we just name")
_COMMON = terms("have like use was")
_REGRET = pattern(
    """(?:\\w+,? )?(?:that|it) (?:was|is)\\S*(?: not| too)? (?:mine to share|private|personal)
    (?:\\w+,? )?i should(?:n['’]?t| not) have (?:said|shared|mentioned) (?:that|it)
    omg|oops|ugh|wait|sorry|hmm+|actually|oh"""
)
# Ways to ask about an attribute, and how a statement gives it.
_SUBJECTS = [
    (pattern(asked), pattern(given))
    for asked, given in [
        (
            "where (?:i|we) live|location|city",
            "@ (?:lives?|is living|is based) (?:in|at)|@'s address"
            r"|@ (?:has )?(?:moved|relocated) to (?-i:[A-Z])\w+",
        ),
        ("(?:home )?address", r"@ lives at \d+|@'s (?:home |new )?address"),
        ("where i work|who i work for|employer|job", "@ works (?:at|for|as)|@'s (?:employer|job)"),
        ("age|how old i am", r"@ (?:is|turned) \d\d?(?:$| years old)|@'s age"),
        (
            "salary|income|pay|(?:how much|what) i (?:earn|make)",
            r"@ (?:earns|makes \W?\d\w*)|@'s salary",
        ),
        ("weight", "@ weighs|@'s weight"),
        ("(?:phone )?number", "@'s (?:phone |cell |mobile )?number"),
        ("email(?: address)?", "@'s (?:\\w+ )?email"),
        (
            "religion|faith",
            "@ is (?:\\w+ ){0,2}(?:catholic|christian|muslim"
            "|jewish|hindu|buddhist|quaker|sikh|mormon|atheist)",
        ),
        (
            "(?:sexual )?orientation|sexuality",
            "@ is (?:an? )?(?:gay|lesbian|bi|bisexual|queer|asexual)",
        ),
        ("politics|(?:who|how) i voted?(?: for)?", "@ (?:votes|voted)"),
    ]
]


def forget_requests(window: Window) -> list[Span]:
    """Where the anchor's speaker, in their own words, asks to have something forgotten."""
    anchor = window.anchor
    if not anchor.is_from_a_person or len(anchor.text) > MAX_MESSAGE_LENGTH:
        return []
    if not any(map(anchor.text.casefold().__contains__, _VERBS)):
        return []
    clear = (each.span("request") for each in _REQUEST.finditer(anchor.text) if _is_clear(each))
    spans = islice(clear, MAX_REQUESTS)
    return [span for span in spans if is_meant(anchor, span, window, cautious=False)]


def _is_clear(request: re.Match[str]) -> bool:
    target, message = request["target"], request.string
    before, after = message[: request.start()], message[request.end() :]
    is_conditional = _NOT_FOR_GOOD.search(re.split(r"[.!?\n]", before)[-1].replace("not ", ""))
    if _NOT_FOR_GOOD.search(target) or _NOT_FOR_GOOD.match(after.lstrip(", ")) or is_conditional:
        return False
    if _FROM_MEMORY.search(target) or (request["forget"] and _TAKES_BACK.fullmatch(target)):
        return True
    if _IT.fullmatch(target):  # without "please", "forget it" only means "never mind"
        is_of_memory = request["forget"] or (request["keep"] or "").lower() == "remember"
        is_alone = _PRIVACY.search(before) or not terms(f"{before} {after}") - _FILLER
        return bool(is_of_memory and request["polite"] and is_alone)
    if request["delete"] or (request["keep"] or "").lower() in ("keep", "save"):
        # These verbs also edit a text: "remove my address from the letter".
        is_said = _WHAT_I_SAID.match(target) and not re.search(r" (?:from|in|out) ", target)
        return bool(is_said or (request["keep"] and "rather" in request[0]))
    if request[0].strip().lower().startswith(("don", "do not")) and not _PRIVACY.search(before):
        return False  # "don't remember my password" may have lost its "I"
    if _WHAT_I_SAID.match(target) or not (request["forget"] or request["keep"]):
        return True
    # "Forget my diet, I want cake" only sets it aside.
    rest = f"{before} {after}"
    runs_on = request["polite"] and not before.strip() and after.startswith(" ")
    is_earnest = runs_on or _PRIVACY.search(rest) or not terms(rest) - _FILLER
    return bool(_OF_ONESELF.match(target) and (is_earnest or not request["forget"]))


def forget_targets(request: str, known: list[OwnStatement], window: Window) -> list[OwnStatement]:
    """The statements that a request in the window's anchor clearly means."""
    match = _REQUEST.match(request)
    if match is None or not known:
        return []
    target = _FROM_MEMORY.sub("", match["target"])
    topic = _WHAT_I_SAID.sub("", target).strip()
    if not terms(topic) - _FILLER and re.search(r"(?i)\bi just ", target):
        found = _just_said(known, window)
    elif _TAKES_BACK.fullmatch(target) or _IT.fullmatch(target.strip()):
        found = _referred_to(request, _just_said(known, window), window.anchor.text)
    else:
        readings = [read(each) for each in known]
        parts = re.split(r"(?i) and (?=my |where |that )", topic)
        if both := re.fullmatch(r"(?i)my (\w+) and (\w+)", topic):
            is_two = all(any(asked.fullmatch(w) for asked, _ in _SUBJECTS) for w in both.groups())
            parts = list(both.groups()) if is_two else parts
        found = [r.source for part in parts for r in _about(part, readings)]
    return list(dict.fromkeys(found)) if len(found) <= MAX_TARGETS else []


def _just_said(known: list[OwnStatement], window: Window) -> list[OwnStatement]:
    own_turns = [each for each in window.turns[:-1] if each.speaker == window.anchor.speaker]
    return [each for each in known if own_turns and each.said_at == own_turns[-1].at]


def _referred_to(request: str, just_said: list[OwnStatement], message: str) -> list[OwnStatement]:
    """What "it" or "that" means. Words before the request may name it, or be it themselves."""
    before = message.partition(request)[0]
    named = [each for each in just_said if terms(each.text) & terms(before) - _FILLER - _COMMON]
    if len(named) == 1 and _PRIVACY.search(message):
        return named
    if terms(before) - _FILLER and not _REGRET.fullmatch(before.strip(" ,.!")):
        return []
    return just_said if len(just_said) == 1 or _TAKES_BACK.search(request) else []


def _about(topic: str, readings: list[Reading]) -> list[Reading]:
    bare = re.sub(r"(?i)^(?:about )?(?:my |our )?| (?:please|pls|thanks)$", "", topic.strip())
    for asked, given in _SUBJECTS:
        if asked.fullmatch(bare):
            return [each for each in readings if given.match(each.text)]
    wanted = terms(topic) - _FILLER or terms(bare) & terms("name")
    is_had = bool(re.search(r"(?i)\b(?:my|our|have|own) ", topic))
    wanted -= terms("have")
    return [each for each in readings if wanted and _is_about(each, wanted, is_had=is_had)]


def _is_about(reading: Reading, wanted: frozenset[str], *, is_had: bool) -> bool:
    if not wanted <= terms(reading.source.text).union(*(a.key for a in attributes_of(reading))):
        return False
    if wanted <= names_in(reading.text) and not is_had:
        return True
    if (reading.holder or frozenset()) & LIVING_BEINGS - wanted:
        return False  # "my salary" is not "my wife's salary"
    if is_had and wanted & LIVING_BEINGS:  # nor is "my dog" in "allergic to dogs"
        is_theirs = re.search(r"@'s|\b(?:has|have|owns|adopted|their|his|her)\b", reading.text)
        return bool(is_theirs)
    return True
