"""Cuts a run of non-space characters into tokens, by the rules that come with the model."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from memhouse_extraction.local.spacy_model.files import unpack

ORTH = 65  # spaCy's key for a token's text

Exceptions = Mapping[str, list[str]]  # each text's tokens
Span = tuple[int, int]  # a start and an end in a list of tokens


class Tokenizer:
    """Splits off prefixes, suffixes and infixes. An exception, such as "don't", overrides them."""

    def __init__(self, model_folder: Path) -> None:
        rules = unpack(model_folder / "tokenizer")
        self._prefix = re.compile(rules["prefix_search"])
        self._suffix = re.compile(rules["suffix_search"])
        self._infix = re.compile(rules["infix_finditer"])
        self._url = re.compile(rules["url_match"])
        self._exceptions: Exceptions = {
            text: [token[ORTH] for token in tokens] for text, tokens in rules["exceptions"].items()
        }
        self._longest_exception = max(map(len, self._exceptions))

    def split(self, chunk: str) -> list[str]:
        """The tokens, which joined together are the chunk."""
        if chunk.isascii() and chunk.isalpha():  # most words, in which no pattern can match
            return [*self._exceptions.get(chunk, [chunk])]
        tokens = self._split_affixes(chunk, self._exceptions)
        # The last goes first, so that the others keep their places.
        for start, end in sorted(_without_overlaps(self._cut_exceptions(tokens)), reverse=True):
            tokens[start:end] = self._exceptions["".join(tokens[start:end])]
        return tokens

    def _split_affixes(self, chunk: str, exceptions: Exceptions) -> list[str]:
        """Peel prefixes and suffixes off in pairs, until there are none or an exception is left."""
        prefixes, core, suffixes = [], chunk, []
        while core and core not in exceptions:
            prefix, suffix = self._next_affixes(core, exceptions)
            if not prefix and not suffix:
                break
            prefixes.append(prefix)
            suffixes.append(suffix)
            core = core.removeprefix(prefix).removesuffix(suffix)
        middle = exceptions.get(core) or self._split_infixes(core)
        return [token for token in (*prefixes, *middle, *reversed(suffixes)) if token]

    def _next_affixes(self, core: str, exceptions: Exceptions) -> tuple[str, str]:
        """Either may be empty. If taking only one would leave an exception, the other stays on."""
        prefix = _found(self._prefix, core)
        rest = core.removeprefix(prefix)
        if rest in exceptions:
            return prefix, ""
        suffix = _found(self._suffix, rest)
        if core.removesuffix(suffix) in exceptions:
            return "", suffix
        return prefix, suffix

    def _split_infixes(self, core: str) -> list[str]:
        if self._url.match(core):
            return [core]
        infixes = (infix for infix in self._infix.finditer(core) if infix.start() > 0)
        cuts = {0, len(core), *(cut for infix in infixes for cut in infix.span())}
        return [core[start:end] for start, end in pairwise(sorted(cuts))]

    def _cut_exceptions(self, tokens: list[str]) -> Iterator[Span]:
        """The runs of tokens that are an exception cut up among affixes, as ":)" is in "(ok:))"."""
        for start, text in enumerate(tokens):
            for end in range(start + 2, min(start + self._longest_exception, len(tokens)) + 1):
                text += tokens[end - 1]
                if text in self._exceptions and self._split_affixes(text, {}) == tokens[start:end]:
                    yield start, end


def _found(pattern: re.Pattern[str], text: str) -> str:
    return match[0] if (match := pattern.search(text)) else ""


def _without_overlaps(spans: Iterable[Span]) -> Iterator[Span]:
    """Of spans that overlap, the longest wins, and then the first."""
    covered: set[int] = set()
    for start, end in sorted(spans, key=lambda span: span[1] - span[0], reverse=True):
        if start not in covered and end - 1 not in covered:
            yield start, end
        covered.update(range(start, end))
