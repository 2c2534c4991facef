"""The test for a `verbatim` statement: it restates a sentence or a clause that stands by itself.

Only person, agreement and resolved dates may differ. Failing the test refuses nothing: the
statement goes to the verifier. So every doubt counts against it.
"""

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
    sentence = clauses.sentence_around(turn.text, span)
    if sentence is None or (cautious and not is_english(turn.text[slice(*sentence)])):
        return False
    if not cautious and restates_answer(statement, turn, window):
        return is_sincere(turn, span, window)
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
            return is_meant(turn, words, window, cautious=cautious)
    return False


def is_meant(turn: Turn, span: Span, window: Window, *, cautious: bool) -> bool:
    """Whether nothing around these words shows them to be quoted, played or taken back."""
    return not (cautious and invites_doubt(turn, span, window)) and is_sincere(turn, span, window)
