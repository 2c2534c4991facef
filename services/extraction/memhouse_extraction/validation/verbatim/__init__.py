"""The test for a `verbatim` statement: it restates a sentence or a clause that stands by itself.

Only person, agreement and resolved dates may differ. Failing the test refuses nothing: the
statement goes to the verifier. So every doubt counts against it.
"""

from dataclasses import replace
from itertools import pairwise

from memhouse_extraction.validation.verbatim import clauses
from memhouse_extraction.validation.verbatim.alignment import Alignment
from memhouse_extraction.validation.verbatim.answers import restates_answer
from memhouse_extraction.validation.verbatim.doubt import follows_a_doubt, invites_doubt
from memhouse_extraction.validation.verbatim.openings import clause_starts
from memhouse_extraction.validation.verbatim.sincerity import is_sincere
from memhouse_extraction.validation.words import is_english
from memhouse_extraction.window import Span, Turn, Window


def is_verbatim(
    statement: str, turn: Turn, span: Span, window: Window, *, cautious: bool = True
) -> bool:
    """Whether the statement restates the turn's words at the span, and its speaker means them.

    `cautious` is for a language model's statements, which have a verifier to turn to. Without it,
    the caller vouches for what takes a parser to tell: that the words are English, where a clause
    ends, which word is a verb, and who a dropped subject or a pronoun is.
    """
    if cautious and follows_a_doubt(turn, window):  # the commonest case, and the cheapest to tell
        return False
    if not cautious and restates_answer(statement, turn, window):
        is_short = clauses.sentence_around(turn.text, span) is not None
        return is_short and is_sincere(turn, span, window)
    words = _restated_words(statement, turn, span, window, cautious=cautious)
    return words is not None and is_meant(turn, words, window, cautious=cautious)


def is_restatement(statement: str, turn: Turn, span: Span, window: Window) -> bool:
    """Whether it would be verbatim had nothing else been said around the span's words.

    This decides the support of what the verifier confirms. Otherwise `verified` would tell the
    readers of a shared statement that its source has more in it, which is private.
    """
    alone = replace(turn, text=turn.text[slice(*span)], shown=None)
    ends = {0, *(each.end() for each in clauses.SENTENCE_END.finditer(alone.text)), len(alone.text)}
    readings = [(alone, sentence) for sentence in pairwise(sorted(ends))]
    return any(
        _restated_words(statement, said, part, replace(window, turns=(said,)), cautious=True)
        for said, part in (*readings, (turn, span))  # a span may be less than its clause
    )


def _restated_words(
    statement: str, turn: Turn, span: Span, window: Window, *, cautious: bool
) -> Span | None:
    """The whole sentence or clause at the span that the statement restates, if there is one."""
    sentence = clauses.sentence_around(turn.text, span)
    if sentence is None or (cautious and not is_english(turn.text[slice(*sentence)])):
        return None
    alignment = Alignment(statement, turn, sentence, cautious=cautious)
    for first, i, j, is_phrase in clause_starts(alignment, window):
        if (last := alignment.follow(i, j)) is None:
            continue
        words = alignment.said[first].start, alignment.said[last - 1].end
        if is_phrase:
            is_whole = clauses.is_presupposed(turn, words, sentence)
        else:
            is_whole = clauses.stands_alone(turn, words, sentence, cautious=cautious)
        if is_whole and words[0] < span[1] and span[0] < words[1]:
            return words
    return None


def is_meant(turn: Turn, span: Span, window: Window, *, cautious: bool) -> bool:
    """Whether nothing around these words shows them to be quoted, played or taken back."""
    return not (cautious and invites_doubt(turn, span, window)) and is_sincere(turn, span, window)
