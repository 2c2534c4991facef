"""Fits the weights that a `TextClassifier` applies."""

import asyncio
import json

import numpy as np

from benchmarks.standing_fit import EMBEDDING_SCALE, as_rows, cross_validated, fit, rounded
from memhouse_extraction.local.standing_classifier import embedding, wording_features
from memhouse_models import local_embedder

BIAS_SCALE = 4  # as EMBEDDING_SCALE


def against_last(weights):
    return weights[..., :-1] - weights[..., -1:]


def fit_screen(words, wording, labels):
    """A regression on the wording alone. Its bias is a constant, so it holds for long texts."""
    rows = np.hstack([wording, np.full((len(wording), 1), BIAS_SCALE, np.float32)])
    log_odds = against_last(fit(rows, labels))
    by_word = dict(zip(words, rounded(log_odds[:-1]), strict=True))
    return {"wording": by_word, "bias": rounded(BIAS_SCALE * log_odds[-1])}


def refit(texts_by_label, weights_file, thresholds, *, has_screen=False):
    """Write the weights, and print how well each label is told from the last."""
    embedder = local_embedder.load(asyncio.run(local_embedder.download()))
    texts = [text for each in texts_by_label.values() for text in each]
    labels = np.array([n for n, each in enumerate(texts_by_label.values()) for _ in each])
    words, wording = as_rows([wording_features(text) for text in texts])
    embedded = EMBEDDING_SCALE * np.array([embedding(text, embedder) for text in texts])
    rows = np.hstack([wording, embedded])

    chances = cross_validated(texts, rows, labels)
    for index, label in enumerate(list(texts_by_label)[:-1]):
        for threshold in thresholds:
            taken = np.log(chances[:, index] / chances[:, -1]) >= threshold
            right, wrong = taken[labels == index].mean(), taken[labels == labels.max()].mean()
            print(f"{label}, cross-validated at {threshold}: {right:.0%} found, {wrong:.1%} wrong")

    log_odds = against_last(fit(rows, labels))
    fitted = {
        "wording": dict(zip(words, rounded(log_odds[: len(words)]), strict=True)),
        "embedding": rounded(EMBEDDING_SCALE * log_odds[len(words) :]),
    }
    if has_screen:
        fitted["screen"] = fit_screen(words, wording, labels)
    weights_file.write_text(json.dumps(fitted, separators=(",", ":")) + "\n")
