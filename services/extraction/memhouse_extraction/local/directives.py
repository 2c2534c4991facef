"""Finds the clause in which a sentence tells its listener to do something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.sentences import Sentence, without_quotations
from memhouse_extraction.local.tree import FINITE, Word

FROM_NOW_ON = (
    r"from (?:now|here|today|this point)(?: on(?:wards?| out)?| forward)|from now|henceforth"
    r"|(?:going|moving) forwards?|(?:in|for) (?:the )?future(?: reference| \w+s)?|by default"
    r"|as a (?:general )?rule|(?:new|standing) rule|make it a (?:habit|rule)(?: to)?|permanently"
    r"|for good$|at all times"
).replace(" ", r"\ ")  # it is used in verbose patterns
ALWAYS = r"al[awy]{2,3}s|allways"  # with its common typos
# What may stand between the start of a clause and its verb in the imperative.
OPENER = re.compile(
    rf"""(?:(?:
        (?P<addressed> please | pl[sz] | kindly | (?:can|could|would|will)\ (?:you|u)
          | would\ you\ mind | (?:i\ (?:want|need)|i(?:'?d|\ would)\ (?:like|love|prefer))\ you\ to
          | (?:i(?:'?d|\ would)?\ (?:prefer|rather|appreciate|like|love)|it\ (?:would\ )?helps?)
            (?:\ it)?(?:\ if|\ that)?\ you(?:\ could|\ would|'d)?
          | you\ (?:should|must|need\ to|have\ to|can(?=\ stop|\ skip)) )
      | (?P<negated> do\ not | don'?t | not | no\ need\ to | never
          | you\ (?:do\ not|don'?t)\ (?:need|have)\ to )
      | (?P<stopped> stop | quit | no\ more | no(?=\ ) | enough(?:\ with)? )
      | (?:make|be)\ sure\ (?:to|(?:that\ )?you) | (?:remember|try)(?:\ not)?\ to | forget\ to
      | {ALWAYS} | ever | only | just | also | and | but | so | oh | ok(?:ay)? | hey | btw | maybe
      | actually | then | {FROM_NOW_ON}
    )[,:]?\ )*""",
    re.VERBOSE | re.IGNORECASE,
)
CLAUSE_START = re.compile(r"[,:] (?!or )| (?=so |(?:and|but) (?:please|pl[sz]|from now) )", re.I)
CONDITION = re.compile(
    r"(?:^(?:\w+ )?|, )(?:when(?:ever)?|if|unless|before|after|in|for|(?:every|each|any) ?time) ",
    re.IGNORECASE,
)
# Chat leaves out the comma after a condition. A word that follows one of these starts no clause.
UNMARKED_START = re.compile(
    r"\b(?!(?:i|you|we|to|an?|the|my|your|for|about|of|and|or|when|whenever|if|not|don't|me) )"
    r"[\w']+ ",
    re.IGNORECASE,
)
DEMAND = re.compile(
    r"(?<!\bi )(?<!\bwe )\b(?:should|must) (?=\w)|\bi(?: want| expect|['’]?d like) (?!to )(?=\w)",
    re.IGNORECASE,
)
MAX_CLAUSES = 20
# A verb of state has no imperative, so "never know what to cook" has only dropped its "I".
STATIVE = listed(
    "love like hate want need know have feel forget mind wonder seem thank hope wish guess get"
)
# What an assistant does in its answers.
ANSWERING = listed(
    """answer reply respond speak talk address call refer write explain give provide include show
    list cite mention suggest recommend offer use format put add keep ask tell say assume convert
    translate summarize summarise start begin end skip avoid omit leave stick default be link quote
    apologize apologise repeat remind warn flag correct spell round sign present state note"""
)


@dataclass(frozen=True, slots=True)
class Directive:
    """A command or a request, such as "could you please stop using emojis"."""

    start: int  # of its clause, in the sentence's text
    opener: str  # the words before the verb, in lower case
    words: list[Word]  # the verb and what follows it
    is_addressed: bool  # "please" or "you" shows that it is meant for the listener
    is_negated: bool
    is_stop: bool  # it asks to end something that the listener has been doing

    @property
    def verb(self) -> Word:
        return self.words[0]


def find_directive(sentence: Sentence, parser: Parser) -> Directive | None:
    """The first directive of a sentence. One inside quotation marks does not count."""
    text = sentence.text.replace("’", "'")
    for start, is_marked in _clause_starts(without_quotations(text)):
        opener = OPENER.match(text, start)
        rest = text[opener.end() :] if opener else ""
        if not (opener and (first := re.match(r"[a-z-]+\b(?!')", rest.lower()))):
            continue
        is_explicit = bool(opener["addressed"] or (opener["stopped"] and is_marked))
        is_verb = parser.is_base_verb(first[0]) and first[0] not in STATIVE
        if not (is_explicit or (is_verb and (is_marked or opener[0] or first[0] in ANSWERING))):
            continue
        if first[0] == "do" and not opener[0]:
            continue
        # The parser, trained on edited prose, sees an imperative far better after "Please".
        lead = "Please stop" if opener["stopped"] else "Please"
        (parsed,) = parser.parse([Sentence(0, f"{lead} {rest[0].lower()}{rest[1:]}")])
        words = parsed[len(lead.split()) :]
        is_command = opener["addressed"] or re.search(rf"(?i)(?:{ALWAYS}|never|n'?t) $", opener[0])
        if is_command or not any(map(_heads_a_statement, words[1:])):
            flags = (bool(opener[name]) for name in ("addressed", "negated", "stopped"))
            return Directive(start, opener[0].lower(), words, *flags)
    return None


def find_demand(sentence: Sentence, parser: Parser) -> Directive | None:
    """A directive in the form of a statement: "code samples should be in Go"."""
    if sentence.asks or not (demand := DEMAND.search(without_quotations(sentence.text))):
        return None
    (words,) = parser.parse([Sentence(0, sentence.text[demand.end() :])])
    return Directive(0, "", words, is_addressed=False, is_negated=False, is_stop=False)


def _clause_starts(text: str) -> Iterator[tuple[int, bool]]:
    """Each offset at which a clause may start, and whether punctuation or a conjunction says so."""
    yield 0, True
    starts = {}
    if condition := CONDITION.search(text):
        starts = {match.end(): False for match in UNMARKED_START.finditer(text, condition.end())}
    starts |= {match.end(): True for match in CLAUSE_START.finditer(text)}
    yield from sorted(starts.items())[:MAX_CLAUSES]


def _heads_a_statement(word: Word) -> bool:
    """True of "are" in "Answer keys are in the drawer", which only looks like a command."""
    verb = word.head if word.dep in ("aux", "auxpass") and word.head else word
    if word.tag not in FINITE or verb.dep not in ("ROOT", "ccomp"):
        return False
    before = [other for other in verb.subtree() if other.index < word.index]
    is_embedded = any(w.dep == "mark" or w.tag[0] == "W" or w.tag == "PRP" for w in before)
    return not is_embedded and not (verb.head and verb.head.lower in ("sure", "assume"))
