"""Tells a directive that holds for later answers from one that is for this turn only."""

import re

from memhouse_extraction.local.directives import (
    ALWAYS,
    ANSWERING,
    FROM_NOW_ON,
    Directive,
)
from memhouse_extraction.local.inflection import listed, nouns, verbs
from memhouse_extraction.local.sentences import Sentence, without_quotations
from memhouse_extraction.local.tree import Word

ANSWERS = "answer|reply|replie|response|message|explanation|conversation|chat|suggestion"
# "When I click Save, show a dialog" describes a program, and not the conversation.
OPERATING = "click|press|tap|run|open|close|hover|scroll|submit|select|drag|load|log|call|get|was"
# Says in so many words that it is about later turns of the conversation.
LATER_TURNS = re.compile(
    rf"""\b(?:{FROM_NOW_ON} | anymore | any\ more$ | ever\ again
    | (?:^when|(?<=,\ )when|whenever|(?:every|each|any)\ ?time)\ (?:i|you|we)
      (?!\ (?:{OPERATING}|\w+ed)\b)
    | (?:when|if)\ (?:i|we)(?:'?m|\ am|'re)?\ (?:ever\ )?
      (?:ask|say|send|paste|share|mention|give|request|tell|talk|discuss|upload|write)(?:ing)?
    | (?:when|if\ ever)\ you(?!\ (?:can|get|have|are\ done|finish)|'re\ done)
    | when\ (?:answer|reply|respond|explain|giv|writ|suggest|recommend|discuss|show)ing
    | (?:all|every|each|any)\ (?:of\ )?(?:your\ |our\ |future\ )*(?:{ANSWERS})s?
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
HABITUAL = re.compile(rf"\b(?:{ALWAYS}|never|ever)\b")
THIS_TURN = re.compile(
    r"\b(?:for now|right now|this (?:time|once|one)|just once|today|tonight|tomorrow|yet"
    r"|for (?:this|these|the (?:next|moment))|in this|above|below|the following)\b",
    re.IGNORECASE,
)
POLITE = re.compile(r"\b(?:please|pl[sz])\b", re.IGNORECASE)
INDIRECT_QUESTION = re.compile(r"\b(?:what|why|how|whether|which|that \w+s|so that|to \w+ )", re.I)
MAX_SHORT_RULE = 10  # words
POINTING = listed("this these those that it here")
# With only a manner after them ("in metric", "briefly"), these set a style and order no work.
SPEAKING = verbs("answer reply respond speak talk address")
STYLING = listed("use avoid skip omit stick default keep be call refer write")
ANSWER_NOUNS = nouns("answer reply response explanation message tone thing")


def lasts(sentence: Sentence, directive: Directive, *, has_task: bool, has_question: bool) -> bool:
    if not _may_last(sentence, directive):
        return False
    if _speaks_of_later_turns(sentence, directive):
        return True
    if HABITUAL.search(directive.opener) or directive.is_stop:
        return not has_task or directive.is_stop or is_about_answers(directive)
    return not (has_task or has_question) or _sets_a_name(directive)


def _speaks_of_later_turns(sentence: Sentence, directive: Directive) -> bool:
    if directive.opener.endswith("no ") and directive.verb.tag != "NNS":  # "no idea", "no one"
        return False
    # In "tell me what to do when I send a parcel", the condition belongs to the question.
    text = without_quotations(sentence.text)
    if not (directive.is_negated or directive.is_stop) and len(directive.words) > MAX_SHORT_RULE:
        text = text.removesuffix(" in the future")  # "give me tips to avoid burnout in the future"
    question = INDIRECT_QUESTION.search(text, directive.start + len(directive.opener))
    if question and not HABITUAL.search(directive.opener):
        return bool(
            LATER_TURNS.search(text, 0, question.start()) or re.search(f"(?:{FROM_NOW_ON})$", text)
        )
    return LATER_TURNS.search(text) is not None


def _may_last(sentence: Sentence, directive: Directive) -> bool:
    if _speaks_of_later_turns(sentence, directive):
        return True
    if THIS_TURN.search(without_quotations(sentence.text)) or _points_at_something(directive):
        return False
    if directive.is_stop:
        if directive.opener.endswith(("stop ", "quit ")):
            return directive.verb.lower.endswith("ing")
        # "No emojis please" asks for something, and "no more milk" may only report.
        return directive.is_addressed or POLITE.search(sentence.text) is not None
    if sentence.asks and directive.verb.lower == "be":  # "Would you be interested?"
        return bool(HABITUAL.search(directive.opener))
    return bool(HABITUAL.search(directive.opener)) or _sets_a_style(directive)


def is_task(sentence: Sentence, directive: Directive) -> bool:
    """Whether it orders a piece of work in this turn."""
    is_order = directive.is_addressed or (directive.start == 0 and len(directive.words) > 3)
    return is_order and not _may_last(sentence, directive)


def objects(directive: Directive) -> list[Word]:
    verb = directive.verb
    indirect = [noun for link in verb.having("prep") for noun in link.having("pobj")]
    return [*verb.having("dobj"), *indirect]


def _points_at_something(directive: Directive) -> bool:
    """Whether it is about something in this turn, as "never delete this file" is."""
    if directive.verb.lower == "keep":  # "keep it short"
        return False
    heads = objects(directive)
    return any(w.lower in POINTING for head in heads for w in (head, *head.having("det")))


def _sets_a_style(directive: Directive) -> bool:
    """Whether it names only kinds of things, as "use metric units" does, and no particular one."""
    verb = directive.verb
    if _sets_a_name(directive):
        return True
    if any(_is_particular(noun) for noun in objects(directive)):
        return False
    if directive.is_negated:
        return verb.lower in ANSWERING and len(directive.words) > 2
    if verb.lower in ("keep", "write", "be"):
        has_manner = verb.lower != "keep" and not verb.child("dobj")
        return (has_manner and len(directive.words) > 2) or is_about_answers(directive)
    is_style = verb.lower in SPEAKING | STYLING - {"call"} and not verb.child("xcomp", "advcl")
    return (is_style or is_about_answers(directive)) and len(directive.words) > 2


def _is_particular(noun: Word) -> bool:
    is_determined = noun.child("det", "poss", "nummod") is not None
    return is_determined and not (noun.lower in ANSWER_NOUNS and noun.tag == "NNS")


def _sets_a_name(directive: Directive) -> bool:
    said = " ".join(word.lower for word in directive.words)
    return bool(
        re.match(r"(?:call me (?!back|at|on|when|if|later)|(?:address|refer to) me as)", said)
    )


def is_about_answers(directive: Directive) -> bool:
    is_plural = (w.lower in ANSWER_NOUNS and w.lower.endswith("s") for w in directive.words[1:4])
    return directive.verb.lower in SPEAKING or any(is_plural)
