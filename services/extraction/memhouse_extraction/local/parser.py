"""Runs spaCy's tagger and parser, and mends what it gets wrong in short chat sentences."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.tree import FINITE, SUBJECTS, Word

if TYPE_CHECKING:
    from spacy.tokens import Doc

UNUSED = ["ner", "senter", "lemmatizer", "attribute_ruler"]
# Inline code, addresses and hyphenated words are one word each, and are never rewritten.
UNBROKEN = re.compile(r"`[^`]+`|[$€£#@]?\w+(?:[-/@.+_:]+\w+)+\+*|[#@]\w+|\w+[+#]+")
DROPPED_SUBJECT = re.compile(
    r"(?:(?P<have>(?:just )?been)|(?P<am>gonna|(?:still|currently) (?:working|learning|studying))"
    r"|(?:just|finally|recently) (?:\w+ed|got|went|bought|took|had|did)"
    r"|started|joined|moved|bought|went|took|lost|adopted|signed|finished|got|had) (?!by\b)",
    re.IGNORECASE,
)
# The tagger reads "The release ships on Thursday" as one long noun phrase.
VERBS_OR_NOUNS = listed(
    """ships leads runs works starts ends costs uses needs reports manages owns hosts stores
    supports handles reviews deploys launches lives likes loves plays drives opens closes meets
    returns releases lands moves covers tracks maintains builds tests designs heads coaches
    studies cooks paints backs calls logs offers charges renews expires restarts syncs"""
)
BARE_FORMS = frozenset(verb.removesuffix("s") for verb in VERBS_OR_NOUNS) | listed("code coach")
NOT_SUBJECTS = listed("DT IN CC PRP$ POS JJ CD TO")


class Parser:
    def __init__(self, model_folder: Path) -> None:
        import spacy

        self._nlp = spacy.load(model_folder, exclude=UNUSED)
        self.model_version = str(self._nlp.meta["version"])

    def parse(self, sentences: Sequence[Sentence]) -> list[list[Word]]:
        # Outside a memory zone, spaCy would keep every word that it has ever seen.
        with self._nlp.memory_zone():
            parsed = [self._words(sentence) for sentence in sentences]
            self._annotate(parsed, {})
            doubtful = {verb: words for words in parsed if (verb := _missed_verb(words))}
            self._annotate(list(doubtful.values()), {verb: _stand_in(verb) for verb in doubtful})
        return parsed

    def _words(self, sentence: Sentence) -> list[Word]:
        text = sentence.text.replace("’", "'")
        pieces: list[tuple[str, int, int]] = []
        if dropped := DROPPED_SUBJECT.match(text):
            pieces += [(word, 0, 0) for word in ("I", dropped.lastgroup) if word]
            text = text[0].lower() + text[1:]
        masked = UNBROKEN.sub(lambda match: "x" * len(match[0]), text)
        for token in self._nlp.tokenizer(masked):
            start, end = token.idx, token.idx + len(token)
            if not token.is_space:
                pieces.append((text[start:end], start, end))
        pieces.append((".", len(text), len(text)))
        return [
            Word(piece, piece.lower(), "", "", index, sentence.start + start, sentence.start + end)
            for index, (piece, start, end) in enumerate(pieces)
        ]

    def _annotate(self, sentences: list[list[Word]], stand_ins: dict[Word, str]) -> None:
        docs = (self._doc(words, stand_ins) for words in sentences)
        for words, doc in zip(sentences, self._nlp.pipe(docs), strict=True):
            for word in words:
                word.children = []
            for word, token in zip(words, doc, strict=True):
                word.tag, word.dep = token.tag_, token.dep_
                word.head = None if token.head.i == token.i else words[token.head.i]
                if word.head:
                    word.head.children.append(word)

    def _doc(self, words: list[Word], stand_ins: dict[Word, str]) -> "Doc":
        from spacy.tokens import Doc

        texts = [stand_ins.get(word) or _as_parsed(word) for word in words]
        spaces = [
            word.end < after.start or word.start == word.end
            for word, after in zip(words, words[1:], strict=False)
        ]
        starts: list[bool | int | None] = [word.index == 0 for word in words]
        return Doc(self._nlp.vocab, words=texts, spaces=[*spaces, False], sent_starts=starts)


SPELLINGS = {"i": "I", "m": "am", "'m": "am", "ve": "have", "'ve": "have", "'re": "are"} | {
    "n't": "not",
    "nt": "not",
    "'ll": "will",
    "ca": "can",
    "wo": "will",
    "'cause": "because",
    "cuz": "because",
}


def _as_parsed(word: Word) -> str:
    return "Acme" if word.text.startswith("`") else SPELLINGS.get(word.lower, word.text)


def _missed_verb(words: list[Word]) -> Word | None:
    root = next(word for word in words if word.head is None)
    if root.is_verb and root.child(*SUBJECTS):
        return None
    if words[0].lower == "i" and words[1].text in BARE_FORMS:
        return words[1]
    if any(word.tag in FINITE and word.child(*SUBJECTS) for word in words):
        return None
    for before, word in zip(words, words[1:-2], strict=False):
        if word.text in VERBS_OR_NOUNS and before.tag not in NOT_SUBJECTS:
            return word
    return None


def _stand_in(verb: Word) -> str:
    """A word that can only be a verb, in the same tense."""
    if verb.lower in VERBS_OR_NOUNS:
        return "operates"
    return "operate"
