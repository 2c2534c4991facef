"""Tells standing instructions and lasting preferences from other clauses, by logistic regression.

`benchmarks/standing_fit.py` writes the weights. Run it after any change to the features.
"""

import json
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memhouse_extraction.local.parser import Parser
from memhouse_extraction.local.sentences import QUOTATION, Sentence
from memhouse_extraction.regression import feature_value, softmax
from memhouse_models.local_embedder import LocalEmbedder, Vector
from memhouse_models.vector_space import unit

WEIGHTS_FILE = Path(__file__).with_name("standing_weights.json")

# A clause is parsed and embedded only if its wording leaves this chance that it is either kind.
SCREEN_THRESHOLD = 0.15
SPELLINGS = {"u": "you", "ur": "your", "pls": "please", "plz": "please"}
PRONOUNS = frozenset(["i", "we", "you", "it", "that", "this"])

Scores = NDArray[np.float64]  # one for each class


class Chances(NamedTuple):
    """The probability of each class."""

    instruction: float
    preference: float
    neither: float


def normalised(clause: str) -> str:
    """Quoted words are left out, since they are not what the speaker asks or likes."""
    text = QUOTATION.sub("X", clause).replace("’", "'")
    return re.sub(r"\w+", lambda word: SPELLINGS.get(word[0].lower(), word[0]), text)


def wording_features(text: str) -> set[str]:
    """Words and pairs of words, with "^" and "$" for the two ends."""
    words = ["^", *re.findall(r"\w+|,", text.lower().replace("'", "")), "$"]
    return {*words[:-1], *map(" ".join, pairwise(words)), " ".join(words[:3])}


def parse_features(text: str, parser: Parser) -> set[str]:
    """Who does what, and in which tense. An embedding mostly shows the topic."""
    (words,) = parser.parse([Sentence(0, text)])
    features = {f"first={words[0].tag}"}
    for word in words:
        if word.dep in ("ROOT", "advcl"):
            subject = word.child("nsubj", "nsubjpass")
            who = subject and (subject.lower if subject.lower in PRONOUNS else "other")
            features |= {f"{word.dep}={word.tag}", f"{word.dep}={word.tag}/{who}"}
        elif word.dep in ("dobj", "pobj"):
            determiner = word.child("det", "poss")
            features.add(f"{word.dep}={determiner.lower if determiner else word.tag}")
    return features


def embedding(text: str, embedder: LocalEmbedder) -> Vector:
    return unit(embedder.embed([text])[0])


class StandingClassifier:
    """Applies the fitted weights to a clause."""

    def __init__(self, embedder: LocalEmbedder) -> None:
        fitted = json.loads(WEIGHTS_FILE.read_text())
        self._embedder = embedder
        self._screen: dict[str, list[float]] = fitted["screen"]
        self._features: dict[str, list[float]] = fitted["features"]
        self._embedding = np.array(fitted["embedding"])

    def classify(self, clause: str, parser: Parser) -> Chances:
        text = normalised(clause)
        wording = wording_features(text)
        screened = Chances(*softmax(weighted_sum(self._screen, wording)))
        if 1 - screened.neither < SCREEN_THRESHOLD:
            return screened
        scores = weighted_sum(self._features, wording | parse_features(text, parser))
        return Chances(*softmax(scores + embedding(text, self._embedder) @ self._embedding))


def weighted_sum(weights: Mapping[str, list[float]], features: set[str]) -> Scores:
    total: Scores = np.sum([weights[name] for name in sorted(features) if name in weights], axis=0)
    return total * feature_value(features)
