"""Mends an earlier statement from a message that gives only the right value."""

import re
from typing import NamedTuple, cast

from memhouse_extraction.candidate import Citation, Kind, Proposal, Sensitivity
from memhouse_extraction.changes.rules.new_values import JUST_SAID
from memhouse_extraction.changes.rules.terms import pattern, terms
from memhouse_extraction.changes.rules.values import SHAPES, type_of
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.quotation import is_borrowed
from memhouse_extraction.window import Span, Turn, Window
from memhouse_sensitivity.topics import has_secret

MAX_LENGTH = 200

_APOLOGY = (
    r"(?:sorry|oops|whoops|ugh|typo|autocorrect|correction|actually|wait|hang on|my bad|no|oh|ah"
    r"|argh|lol|scratch that|my mistake|that['’]?s wrong)\b[\s,.:!—-]*"
)
_WORD = r"(?!not\b|sorry\b|lol\b)[\w$£€](?:[\w@.,:%/+-]*[\w%])?"
_VALUE = rf"{_WORD}(?: {_WORD}){{0,2}}?"
_LEAD = (
    r"(?:i meant?(?: to (?:say|type|write))?|make that|(?:that |it )?should (?:be|say|have been))"
)
_IT = r"(?:it['’]?s|it is|it was|(?:his|her|the) name is|s?he['’]?s|it \w+s at)"
_END = r"(?:,? (?:sorry|lol|obviously))?(?:\s*$|[.!]+(?:\s|$)|, )"
_FORMS = [
    re.compile(rf"(?P<apology>(?:{_APOLOGY}){{0,4}}){form}{_END}", re.IGNORECASE)
    for form in (
        rf"(?P<lead>{_LEAD} )?(?:{_IT} )?(?P<right>{_VALUE})(?: i['’]?m \w+ \w+)?"
        rf"(?:,? (?P<lead2>sorry))?[,.]? \(?not (?P<wrong>{_VALUE})\)?",
        rf"not (?P<wrong>{_VALUE})[,.;] (?P<lead>{_LEAD} )?(?:{_IT} )?(?P<right>{_VALUE})",
        rf"(?P<lead>{_LEAD} |\*)?(?:{_IT} )?(?P<right>{_VALUE})(?P<lead2>\*)?",
    )
]
_ADMITS_A_MISTAKE = pattern("typo|autocorrect|correction|oops|whoops|my bad|mistake|wrong|scratch")
_NO_VALUE = pattern(
    """i|im|you|u|we|it|its|that|this|to|is|was|my|yes|no|ok|okay|thanks|what|how|why|sure|now|yet
    really|well|please|never|nothing|sorry|oops|typo|wrong|fine|again|today|here|there|me|so|one"""
)
_ONLY_VALUE = re.compile(r"(?:'s \w+)? (?:is an?|is allergic to|plays|likes|loves) ([a-z]+)\.")
_NAME = re.compile(r"(?<= )[A-Z][\w-]+(?: [A-Z][\w-]+)*")


class _Correction(NamedTuple):
    right: str
    wrong: str | None
    span: Span


def _correction_in(turn: Turn) -> _Correction | None:
    if not turn.is_from_a_person or len(turn.text) > MAX_LENGTH or "?" in turn.text:
        return None
    for match in filter(None, (form.match(turn.text) for form in _FORMS)):
        parts = match.groupdict()
        right, wrong, apology = parts["right"], parts.get("wrong"), parts["apology"]
        is_led = parts["lead"] or parts.get("lead2")
        is_marked = is_led or (apology if wrong else _ADMITS_A_MISTAKE.search(apology))
        has_a_shape = wrong or type_of(right) != "words" or "meant" in (parts["lead"] or "")
        if is_marked and has_a_shape and not _NO_VALUE.search(f"{right} {wrong or ''}"):
            span = 0, len(match[0].rstrip(" ,\n"))
            is_own = not is_borrowed(turn.text, match.start("right"))
            return _Correction(right, wrong, span) if is_own else None
    return None


def is_bare_correction(turn: Turn) -> bool:
    """Whether it only names the right value, as in "I meant cashews, not peanuts"."""
    return _correction_in(turn) is not None


def corrected(window: Window, known: list[OwnStatement]) -> list[tuple[Proposal, OwnStatement]]:
    """For a bare correction: the one known statement that it mends, after the mended proposal."""
    anchor, correction = window.anchor, _correction_in(window.anchor)
    if correction is None:
        return []
    facts = [each for each in known if '"' not in each.text]
    # The value of a question, or of a turn that gave no statement, may be what is corrected.
    previous = [each for each in window.turns[:-1] if each.speaker == anchor.speaker][-1:]
    recent = [each for each in facts if previous and each.said_at == previous[0].at]
    if correction.wrong and not recent:
        is_other_talk = previous and terms(correction.wrong) <= terms(previous[0].text[:2000])
        last = max((each.said_at for each in facts), default=None)
        recent = [] if is_other_talk else [each for each in facts if each.said_at == last]
    elif previous and not correction.wrong and anchor.at - previous[0].at > JUST_SAID:
        return []
    if not correction.wrong and type_of(correction.right) == "words":
        # Any word may be the one that is meant, unless the turn said nothing else.
        recent = [each for each in recent if len(previous[0].text) <= len(each.text)]
    fits = [(each, span) for each in recent for span in _mistakes(correction, each)]
    if len(fits) != 1:
        return []
    [(mistaken, (start, end))] = fits
    right = correction.right
    if anchor.text.startswith(right) and mistaken.text[start].islower():
        right = right[0].lower() + right[1:]  # its capital only opened the sentence
    text = mistaken.text[:start] + right + mistaken.text[end:]
    is_dated = mistaken.relevant_from or mistaken.relevant_until
    if text == mistaken.text or (is_dated and type_of(correction.right) == "day"):
        return []  # its valid time would still be that of the mistake
    proposal = Proposal(
        statement=text,
        subject=anchor.speaker if mistaken.is_about_speaker else None,
        kind=cast(Kind, mistaken.kind),
        evidence="direct",
        confidence=1.0,
        sensitivity=_sensitivity(text, mistaken, window),
        target="peer" if mistaken.is_about_speaker else "scope",
        relevant_from=mistaken.relevant_from,
        relevant_until=mistaken.relevant_until,
        citations=(Citation(anchor, correction.span),),
        support="verbatim",
        cue="correction",
    )
    return [(proposal, mistaken)]


def _sensitivity(text: str, mistaken: OwnStatement, window: Window) -> Sensitivity:
    """Words from another conversation must not reach this one's readers through a correction."""
    if has_secret(text) or mistaken.sensitivity == "restricted":
        return "restricted"
    own_times = {turn.at for turn in window.turns[:-1] if turn.speaker == window.anchor.speaker}
    return cast(Sensitivity, mistaken.sensitivity) if mistaken.said_at in own_times else "personal"


def _mistakes(correction: _Correction, statement: OwnStatement) -> list[Span]:
    """Where the statement has the wrong value, or else a value of the right one's type."""
    text, right = statement.text, correction.right
    start = len(statement.speaker_name) if text.startswith(statement.speaker_name) else 0
    if correction.wrong:
        wrong = correction.wrong.lower()
        if not re.match(r"(?i)(?:an?|the) ", right):
            wrong = re.sub(r"^(?:an?|the) ", "", wrong)
        spans = [(at, at + len(wrong)) for at in range(start, len(text))]
        spans = [
            (at, end)
            for at, end in spans
            if text[at:end].lower() == wrong
            and not (text[at - 1 : at].isalnum() or text[end : end + 1].isalnum())
        ]
        # "Right knee, not the left" repeats the word that follows the mistake.
        repeated = right[right.rfind(" ") :] if " " in right else "\0"
        return [(at, end + len(repeated) * text.startswith(repeated, end)) for at, end in spans]
    if type_of(right) == "words":
        only = _ONLY_VALUE.fullmatch(text, start)
        is_noun = " " not in right and not re.search(r"(?:ly|ing|ed|day|ow)$", right)
        return [only.span(1)] if only and is_noun else []
    shape = SHAPES.get(type_of(right), _NAME)
    value = shape.search(f" {right}")
    if value is None:
        return []
    before, _, after = right.partition(value[0])  # such as a currency sign and a unit
    return [
        (each.start() - len(before), each.end() + len(after))
        for each in shape.finditer(text, start)
        if text.endswith(before, 0, each.start()) and text.startswith(after, each.end())
    ]
