"""Tags and parses sentences that are already cut."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from memhouse_extraction.local.parse_repairs import as_parsed, clipped_verbs, stand_in
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.spacy_model.dictionary import Dictionary
from memhouse_extraction.local.spacy_model.pipeline import Pipeline
from memhouse_extraction.local.tree import Word
from memhouse_extraction.validation.words import listed

# Inline code, addresses and hyphenated words are one word each, and are never rewritten.
UNBROKEN = re.compile(r"`[^`]+`|[$€£#@]?\b\w+(?:[-/@.+_:]+\w+)+\+*|[#@]\w+|\b\w+[+#]+")
CHUNK = re.compile(r"\S+")
UNCHANGING = listed(
    """beat become bet broadcast burst cast come cost cut fit forecast hit hurt let put quit read
    reset run set shut split spread upset"""
)
HABITUAL = listed("currently usually always often only mostly")
# "I read fantasy" is a habit, and "I read the report" is not.
READS = re.compile(r"^[Ii] (?:\w+ly |always |often )?read (?:a lot of |lots of )?[a-z-]{5,} \.$")


class Parser:
    """The loaded spaCy model and its dictionary."""

    def __init__(self, model_folder: Path) -> None:
        self._pipeline = Pipeline(model_folder)
        self.model_version = self._pipeline.version
        base_forms, verbs, irregular = Dictionary.read(model_folder)
        self._verbs = frozenset(verbs)
        # A set of these 83,000 words would take 10 MB, and their sorted 64-bit hashes take 1.
        self._dictionary = np.sort(np.fromiter(map(hash, chain(*base_forms)), np.int64))
        self._pasts = frozenset(form for form in irregular if form[-1] != "s") - self._verbs
        self._presents = self._verbs - frozenset(irregular) - UNCHANGING

    def parse(self, sentences: Sequence[Sentence]) -> list[list[Word]]:
        parsed = [self._words(sentence) for sentence in sentences]
        for words in parsed:
            certain = dict.fromkeys(clipped_verbs(words), "is")
            self._annotate(words, certain)
            if fix := stand_in(words):
                self._annotate(words, certain | dict([fix]))
        return parsed

    def knows(self, word: str) -> bool:
        """Whether the dictionary has this lower-case word, or its singular."""
        singulars = (word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
        hashes = [*map(hash, (word, *singulars))]
        nearest = self._dictionary.take(self._dictionary.searchsorted(hashes), mode="clip")
        return bool((nearest == hashes).any())

    def is_base_verb(self, word: str) -> bool:
        """Whether the dictionary has this lower-case word as a verb's base form."""
        return word in self._verbs

    def is_past_verb(self, word: str) -> bool:
        """Whether this lower-case word is a verb's past tense or participle."""
        is_regular = word.endswith("ed") and not self._verbs.isdisjoint((word[:-1], word[:-2]))
        return (word in self._pasts and not word.endswith("ing")) or is_regular or word == "quit"

    def _words(self, sentence: Sentence) -> list[Word]:
        """Words that the speaker left out are added with an empty range."""
        text = sentence.text.replace("’", "'")
        pieces = [(word, 0, 0) for word in sentence.supplied.split()]
        if pieces and not sentence.replaced and not text[:2].isupper():
            text = text[0].lower() + text[1:]
        masked = UNBROKEN.sub(lambda match: "x" * len(match[0]), text)
        for chunk in CHUNK.finditer(masked, sentence.replaced):
            start = chunk.start()
            for token in self._tokenize(chunk[0]):
                pieces.append((text[start : start + len(token)], start, start + len(token)))
                start += len(token)
        pieces.append((".", len(text), len(text)))
        return [
            Word(piece, piece.lower(), index, sentence.start + start, sentence.start + end)
            for index, (piece, start, end) in enumerate(pieces)
        ]

    def _tokenize(self, chunk: str) -> list[str]:
        if chunk.lower() == "wifes":  # no plural, so it is "wife's"
            return [chunk[:-1], chunk[-1]]
        return self._pipeline.tokenizer.split(chunk)

    def _annotate(self, words: list[Word], stand_ins: Mapping[Word, str]) -> None:
        texts = [stand_ins.get(word) or as_parsed(word) for word in words]
        spaces = [
            word.end < after.start or word.start == word.end or text != word.text
            for (word, after), text in zip(pairwise(words), texts, strict=False)
        ]
        for word in words:
            word.children = []
        for word, found in zip(
            words, self._pipeline.annotate(texts, [*spaces, False]), strict=True
        ):
            word.tag, word.dep = self._tag(word, words, found.tag), found.dep
            word.doubles_as_verb = not self._verbs.isdisjoint(
                (word.lower, word.lower.removesuffix("s"))
            )
            word.head = None if found.head is None else words[found.head]
            if word.head:
                word.head.children.append(word)

    def _tag(self, word: Word, words: list[Word], guess: str) -> str:
        """A present-tense verb gets an ending, so one that the dictionary doubts must not."""
        if word.index and guess in ("NN", "NNS", "RB", "CD") and _is_capitalised(word, words):
            return "NNP"
        if guess == "VBD" and word.lower in self._presents:
            return "VBP"
        if guess == "VBD" and word.lower in UNCHANGING and words[word.index - 1].lower in HABITUAL:
            return "VBP"
        if word.lower == "read" and READS.search(" ".join(other.text for other in words)):
            return "VBP"
        if guess not in ("VB", "VBP") or word.lower in ("am", "are"):
            return guess
        if word.lower.isalpha() and word.lower not in self._verbs and word.lower[-1] in "aiou":
            return guess if word.lower == "wanna" else "FW"
        if word.lower in ("quit", "hurt", "set", "cut", "hit") and guess == "VBP":
            return "VBD"
        past = word.lower in self._pasts or word.lower.endswith("ed")
        return "VBD" if past and word.lower not in self._verbs else guess


def _is_capitalised(word: Word, words: list[Word]) -> bool:
    """Inside a sentence a capital marks a name, unless it is there for emphasis."""
    marked = word.text[0].isupper() and not word.text.isupper()
    return marked and any(other.text.islower() for other in words)
