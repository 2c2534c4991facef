"""Cuts a passage down to its distinct content words, for the English local embedder.

A long reply is mostly markup, function words and repeats. Without them it has about a quarter of
the tokens, and its vector finds it almost as well.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

CODE_SYMBOLS = '(){}[]<>=_/\\:;"`'
MIN_CODE_SHARE = 0.05  # of a passage's characters

# The single letters and pairs are what is left of "it's", "don't" and "we'll".
_FUNCTION_WORDS = """a about also an and any are as at be been being but by can could d did do does
    each for from had has have he her here his how i if in into is it its just like ll m may me
    might more most my of on or other our out re s she should so some such t than that the their
    them then there these they this those to up us ve very was we were what when which while will
    with would you your"""


def is_code(passage: str) -> bool:
    """Whether it looks like a program, data or a log."""
    return sum(map(passage.count, CODE_SYMBOLS)) >= MIN_CODE_SHARE * len(passage)


class Abridger:
    """Works on the token ids of a WordPiece vocabulary."""

    def __init__(self, tokenizer_file: Path) -> None:
        vocabulary: dict[str, int] = json.loads(tokenizer_file.read_bytes())["model"]["vocab"]
        function_words = set(_FUNCTION_WORDS.split())
        self._suffixes = frozenset(n for token, n in vocabulary.items() if token.startswith("##"))
        self._fillers = frozenset(
            (n,) for token, n in vocabulary.items() if token in function_words or _is_mark(token)
        )

    def abridge(self, tokens: Sequence[int]) -> tuple[list[int], list[int]]:
        """The tokens to read, in order of first use, and how often the word of each was used."""
        counts = Counter(word for word in self._words(tokens) if word not in self._fillers)
        kept = [token for word in counts for token in word]
        return kept, [count for word, count in counts.items() for _ in word]

    def _words(self, tokens: Sequence[int]) -> Iterable[tuple[int, ...]]:
        words: list[tuple[int, ...]] = []
        for token in tokens:
            if words and token in self._suffixes:
                words[-1] += (token,)
            else:
                words.append((token,))
        return words


def _is_mark(token: str) -> bool:
    return len(token) == 1 and not token.isalnum()
