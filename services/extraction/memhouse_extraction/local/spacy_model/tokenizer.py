"""Cuts a run of non-space characters into tokens, by the rules that come with the model."""

import re
from collections.abc import Container
from itertools import pairwise
from pathlib import Path

from memhouse_extraction.local.spacy_model.files import unpack

TEXT = 65  # the key of a token's text in a rule


class Tokenizer:
    """Splits off prefixes, suffixes and infixes. An exception, such as "don't", overrides them."""

    def __init__(self, model_folder: Path) -> None:
        rules = unpack(model_folder / "tokenizer")
        self._prefix = re.compile(rules["prefix_search"])
        self._suffix = re.compile(rules["suffix_search"])
        self._infix = re.compile(rules["infix_finditer"])
        self._url = re.compile(rules["url_match"])
        self._exceptions: dict[str, list[str]] = {
            text: [token[TEXT] for token in tokens] for text, tokens in rules["exceptions"].items()
        }
        self._longest_exception = max(map(len, self._exceptions))

    def split(self, chunk: str) -> list[str]:
        """The tokens, which joined together are the chunk."""
        if chunk.isascii() and chunk.isalpha():
            return [*self._exceptions.get(chunk, [chunk])]
        return self._mend_exceptions(self._split(chunk, self._exceptions))

    def _split(self, chunk: str, exceptions: Container[str]) -> list[str]:
        before, core, after = self._peel(chunk, exceptions)
        if core in exceptions:
            return [*before, *self._exceptions[core], *after]
        infixes = () if self._url.match(core) else self._infix.finditer(core)
        cuts = {cut for infix in infixes if infix.start() for cut in infix.span()}
        middle = [core[start:end] for start, end in pairwise(sorted({0, *cuts, len(core)}))]
        return [*before, *middle, *after]

    def _peel(self, core: str, exceptions: Container[str]) -> tuple[list[str], str, list[str]]:
        """The prefixes, what is left without them and the suffixes, and the suffixes."""
        prefixes: list[str] = []
        suffixes: list[str] = []
        while core and core not in exceptions:
            prefix = _found(self._prefix, core)
            rest = core.removeprefix(prefix)
            suffix = "" if rest in exceptions else _found(self._suffix, rest)
            if not prefix and not suffix:
                break
            if suffix and core.removesuffix(suffix) in exceptions:
                prefix, rest = "", core
            prefixes += [prefix] * bool(prefix)
            suffixes += [suffix] * bool(suffix)
            core = rest.removesuffix(suffix)
        return prefixes, core, suffixes[::-1]

    def _mend_exceptions(self, tokens: list[str]) -> list[str]:
        """Find the exceptions that were cut up among other affixes, as ":)" is in "(ok:))"."""
        spans = []
        for start, text in enumerate(tokens):
            for end in range(start + 2, min(start + self._longest_exception, len(tokens)) + 1):
                text += tokens[end - 1]
                if text in self._exceptions and self._split(text, ()) == tokens[start:end]:
                    spans.append(range(start, end))
        chosen, seen = [], set[int]()
        for span in sorted(spans, key=len, reverse=True):
            if seen.isdisjoint((span[0], span[-1])):
                chosen.append((span.start, span.stop))
            seen.update(span)
        for start, end in sorted(chosen, reverse=True):
            tokens[start:end] = self._exceptions["".join(tokens[start:end])]
        return tokens


def _found(pattern: re.Pattern[str], text: str) -> str:
    return match[0] if (match := pattern.search(text)) else ""
