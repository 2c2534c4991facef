"""Turns a speaker's lasting directives to their assistant into candidates."""

import re
from collections.abc import Iterator, Sequence

from memhouse_extraction.candidate import Candidate
from memhouse_extraction.local.directives import (
    ANSWERING,
    CONDITION,
    FROM_NOW_ON,
    Directive,
    find_demand,
    find_directive,
)
from memhouse_extraction.local.framing import LEAD_IN, SIGN_OFF
from memhouse_extraction.local.inflection import nouns
from memhouse_extraction.local.lasting_directives import (
    HABITUAL,
    LATER_TURNS,
    is_about_answers,
    is_task,
    lasts,
    objects,
)
from memhouse_extraction.local.lexicon import REPORTING
from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.sentences import Sentence, without_quotations
from memhouse_extraction.validation.instruction import instruction_statement
from memhouse_extraction.window import Peer, Window

# A sentence of its own that makes the one before it last: "No spoilers. Ever."
AFTERTHOUGHT = re.compile(
    rf"(?:{FROM_NOW_ON}|always|ever|(?:please )?remember (?:that|this))$"
    r"|(?:that|this)(?:['’]?s| is) an? (?:standing|permanent|general|rule)"
    r"|keep (?:that|this) in mind",
    re.IGNORECASE,
)
ABOUT_THE_LISTENER = re.compile(r"\b(?:your?|ur|(?:when|if|whenever) i (?:ask|say))\b", re.I)
RULE_NOUNS = nouns("rule policy motto guideline guide advice saying prompt instruction")


def standing_instructions(
    sentences: Sequence[Sentence], window: Window, parser: Parser
) -> list[Candidate]:
    speaker = window.anchor.speaker
    if speaker is None or speaker.is_agent or window.anchor.role != "user":
        return []
    found: list[tuple[Sentence, Directive]] = []
    confirmed: set[Sentence] = set()
    has_question = False
    mentions_listener = any(ABOUT_THE_LISTENER.search(each.text) for each in sentences)
    for sentence in _before_pasted_text(sentences):
        if found and AFTERTHOUGHT.match(sentence.text):
            confirmed.add(found[-1][0])
            continue
        directive = find_directive(sentence, parser)
        if not directive and mentions_listener and LATER_TURNS.search(sentence.text):
            directive = find_demand(sentence, parser)
        if directive:
            found.append((sentence, directive))
        has_question |= sentence.asks and not directive
    # Beside a task, "don't use rhymes" is part of that task.
    has_task = any(is_task(*each) for each in found)
    spans = dict.fromkeys(
        _own_words(sentence, directive, window.anchor.text)
        for sentence, directive in found
        if _is_for_the_assistant(sentence, directive, window)
        and (
            sentence in confirmed
            or lasts(sentence, directive, has_task=has_task, has_question=has_question)
        )
    )
    return [_candidate(span, speaker, window) for span in spans]


def _candidate(span: str, speaker: Peer, window: Window) -> Candidate:
    return Candidate(
        statement=instruction_statement(speaker, span),
        span=span,
        source_ids=[window.anchor.alias],
        subject=speaker.key,
        kind="instruction",
        confidence="stated",
        sensitivity="personal",
        target="peer",
        relevant_from=None,
        relevant_until=None,
    )


def _before_pasted_text(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """A colon introduces somebody else's rules, unless its clause is addressed to the listener."""
    for sentence in sentences:
        lead, colon, _ = f"{without_quotations(sentence.text)} ".partition(": ")
        if colon and _introduces_other_words(lead):
            return
        yield sentence


def _introduces_other_words(lead: str) -> bool:
    words = re.findall(r"\w+", lead.lower())
    if LATER_TURNS.search(lead) or re.search(r"\bfor you\b|\byou to\b", lead, re.IGNORECASE):
        return False
    has_owner = re.search(r"\b(?:our|their|his|her|the|this|these|from)\b|\w['’]s ", lead, re.I)
    return has_owner is not None or not REPORTING.isdisjoint(words)


def _is_for_the_assistant(sentence: Sentence, directive: Directive, window: Window) -> bool:
    """False of reported rules, and of advice to the other people in a group."""
    before = re.findall(r"\w+", sentence.text[: directive.start].lower())
    is_condition = CONDITION.search(sentence.text) is not None
    if not is_condition and not (REPORTING | RULE_NOUNS).isdisjoint(before):
        return directive.is_addressed or LATER_TURNS.search(sentence.text) is not None
    others = [peer for peer in window.subjects if peer != window.anchor.speaker]
    names = {peer.name.lower().partition(" ")[0] for peer in others if peer.name}
    if not names.isdisjoint([*before, *(word.lower for word in directive.words[-2:])]):
        return False
    if any(noun.lower == "you" for noun in objects(directive)):  # "talk to you soon"
        return False
    if sentence.asks and not directive.is_addressed:
        return False
    verb = directive.verb.lower
    stems = {verb, verb.removesuffix("ing"), re.sub("ing$", "e", verb), verb[:-4]}
    is_answering = not ANSWERING.isdisjoint(stems) or (directive.is_stop and "ing" not in verb)
    if others:
        is_rule = directive.is_stop or directive.is_addressed or HABITUAL.search(directive.opener)
        is_rule = is_rule or LATER_TURNS.search(sentence.text)
        is_idiom = verb in ("be", "keep") or directive.verb.child("prt") is not None
        return bool(is_rule and is_answering and not is_idiom) or is_about_answers(directive)
    # In "I run daily, never skip a day", the second verb belongs to "I".
    is_explicit = directive.is_addressed or LATER_TURNS.search(directive.opener) is not None
    return directive.start == 0 or is_explicit or is_condition or is_answering


def _own_words(sentence: Sentence, directive: Directive, message: str) -> str:
    """The directive with any condition before it, and without greetings or an earlier clause."""
    text, start = sentence.text, 0
    is_joined = re.match(r"(?:and|but|so) ", directive.opener) is not None
    if is_joined and not CONDITION.match(text) and not LATER_TURNS.search(text, 0, directive.start):
        start = directive.start
    while (lead := LEAD_IN.match(text, start)) and not lead[0].lower().startswith(
        ("remember", "please", "do", "keep", "note")
    ):
        start = lead.end()
    end = sign_off.start() if (sign_off := SIGN_OFF.search(text, start)) else len(text)
    return message[sentence.start + start : sentence.start + end]
