"""Finds faint signs that some words may not be meant. Most are harmless, so a verifier decides.

There is no end to the ways of framing a sentence or of taking it back. So everything around the
words must be of a few plain kinds, and none of it may be talk about words.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex

from memhouse_extraction.small_talk import is_pleasantry
from memhouse_extraction.validation.claim import REACH, both_ends
from memhouse_extraction.validation.verbatim.clauses import SENTENCE_END
from memhouse_extraction.validation.words import is_english
from memhouse_extraction.window import Span, Turn, Window

# Words for speech, writing, belief and make-believe.
_ABOUT_WORDS = regex.compile(
    r"(?i)\b(?:sa(?:y|ys|id|ying)|t(?:ell|ells|old|elling)|wr[io]t\w+|read(?:s|ing)?|typ(?:e|ed|o)"
    r"|claim\w*|quot\w+|repeat\w*|recit\w+|answer\w*|repl(?:y|ies|ied)|put down|according"
    r"|sentence|phrase|line|word|text|message|e-?mail|letter|post|tweet|caption|bio|profile|form"
    r"|script|story|stories|novel|poem|song|lyric|verse|chapter|scene|dialog\w*|monologue|diary"
    r"|slogan|motto|mantra|affirmation|transcript|voicemail|template|placeholder|sample|dummy|test"
    r"|example|exercise|homework|lesson|practi[cs]\w+|rehears\w+|riddle|puzzle|quiz|game|play\w*"
    r"|character|persona|avatar|alias|cover|role|act(?:ing)?|scenario|imagin\w+|suppos\w+|assum\w+"
    r"|picture|dream\w*|nightmare|fantas\w+|manifest\w*|wish\w*|lie|lied|lying|fib|fake\w*|false"
    r"|true|truth|myth|rumou?r|excuse|alibi|bluff\w*|prank|jok\w+|fool|april|apparently|allegedly"
    r"|supposedly|think\w*|thought|believ\w+|convinced|wrong|mistake|ignore|disregard)s?\b"
)
_WRY = regex.compile(
    r"(?i)\b(?:just love|love (?:it )?(?:when|how|being|getting|waiting)|totally|obviously|clearly"
    r"|definitely|absolutely|thrilled|delighted|sure|of course|lol|lmao|ha(?:ha)*)\b|[😂🤣😏😉😜🤡]"
)
# A first-person sentence that denies nothing, foretells nothing and points at nothing.
_PLAIN_STATEMENT = regex.compile(
    r"(?i)\W*(?:(?:and|also|so|hi|hey|hello),? )?(?:i|im|ive|my|we|our)\b"
    r"(?!.*(?:n['’]t|['’](?:ll|d)"
    r"|\b(?:not?|never|will|would|if|that|it|th(?:is|ese|ose)|next|following|below|here|you))\b)"
)
_PLAIN_QUESTION = regex.compile(r"(?is)(?!.*\b(?:would|if|guess|true)\b).*\?\s*$")
_REQUEST = regex.compile(r"(?i)\W*(?:please|give|suggest|recommend|help|any)\b")


def _is_plain(sentence: str) -> bool:
    has_plain_form = (
        is_pleasantry(sentence)
        or _PLAIN_STATEMENT.match(sentence)
        or _PLAIN_QUESTION.match(sentence)
    )
    return bool(has_plain_form) and not _ABOUT_WORDS.search(sentence) and is_english(sentence)


def _sentences(text: str) -> list[str]:
    ends = [0, *(boundary.end() for boundary in SENTENCE_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(ends)]


def invites_doubt(turn: Turn, span: Span, window: Window) -> bool:
    *before, lead = _sentences(both_ends(turn.text[: span[0]]))
    rest, *after = _sentences(turn.text[span[1] : span[1] + REACH])
    if turn.speaker is None:
        return any(map(_ABOUT_WORDS.search, [*before[-1:], *after[:1]]))
    after = [each for each in after if not _REQUEST.match(each) or _ABOUT_WORDS.search(each)]
    return bool(
        not all(map(_is_plain, before + after))
        or _ABOUT_WORDS.search(lead + rest)
        or _WRY.search(turn.text, max(0, span[0] - 80), span[1] + 80)
        or follows_a_doubt(turn, window)
    )


def follows_a_doubt(turn: Turn, window: Window) -> bool:
    """Whether an earlier turn puts all of this one's words in doubt."""
    return bool(turn.speaker) and not all(map(_is_plain, _earlier_sentences(turn, window)))


def _earlier_sentences(turn: Turn, window: Window) -> Iterator[str]:
    """Those of earlier turns that may set a frame. A reply sets one at its end."""
    for each in window.before(turn):
        sentences = list(filter(str.strip, _sentences(both_ends(each.text))))
        yield from {"user": sentences, "assistant": sentences[-1:]}.get(each.role, [])
