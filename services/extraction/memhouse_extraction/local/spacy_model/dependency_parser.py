"""The model's `parser`: a small network that chooses one move after another."""

import json
from collections import defaultdict, deque
from pathlib import Path

import numpy as np

from memhouse_extraction.local.spacy_model.arc_eager import Move, ParseState
from memhouse_extraction.local.spacy_model.files import Floats, Weights, read_layers, unpack
from memhouse_extraction.local.spacy_model.layers import Linear

LIFTED = "||"  # the label "a||b" is an arc "a" whose true head is a word below, labelled "b"


class _ContextLayer:
    """A maxout of two pieces over the words of a context, each with weights for its place in it.

    A word is in many contexts, so what it would add in each place is computed once: its shares.
    """

    def __init__(self, weights: Weights) -> None:
        # The file's axes are (place, output, piece, input). Here the piece precedes the output.
        matrix = weights["W"].swapaxes(1, 2)
        self._matrix = matrix.reshape(-1, matrix.shape[-1]).T.copy()
        self._shares_of_no_word = weights["pad"].swapaxes(2, 3).copy()
        self._bias = weights["b"].T.copy()
        self._places = np.arange(len(matrix))

    def shares(self, vectors: Floats) -> Floats:
        """By word, place, piece and output. The last word is NO_WORD, which is -1."""
        of_words = (vectors @ self._matrix).reshape(-1, *self._shares_of_no_word.shape[1:])
        return np.concatenate((of_words, self._shares_of_no_word))

    def __call__(self, shares: Floats, context: tuple[int, ...]) -> Floats:
        pieces = shares[context, self._places].sum(axis=0) + self._bias
        greater: Floats = np.maximum(pieces[0], pieces[1])
        return greater


class DependencyParser:
    """Takes the best action that is allowed, until the tree is complete. It never goes back."""

    def __init__(self, model_folder: Path) -> None:
        hidden, output, narrowing = read_layers(model_folder / "parser")
        self._narrow = Linear(narrowing)
        self._hidden = _ContextLayer(hidden)
        self._output = Linear(output)
        self._actions = _read_actions(model_folder)
        moves = np.array([move for move, _ in self._actions])
        self._actions_by_move = {move: np.flatnonzero(moves == move) for move in Move}

    def parse(self, vectors: Floats) -> tuple[list[int], list[str]]:
        """Each word's head, which for the root is NO_WORD, and the label of its arc."""
        shares = self._hidden.shares(self._narrow(vectors))
        state = ParseState(len(vectors))
        while state.advance_to_choice():
            scores = self._output(self._hidden(shares, state.context()))
            for move in state.forbidden_moves():
                scores[self._actions_by_move[move]] = -np.inf
            state.apply(*self._actions[scores.argmax()])
        _deprojectivize(state.heads, state.labels)
        return state.heads, state.labels


def _read_actions(model_folder: Path) -> list[tuple[Move, str]]:
    """The move and label of each of the network's outputs. A move's commonest label is first."""
    counts_by_move = json.loads(unpack(model_folder / "parser" / "moves")["moves"])
    actions = []
    for move in Move:
        counted = [(count, label) for label, count in counts_by_move[str(move)].items()]
        actions += [(move, label) for _, label in sorted(counted, reverse=True)]
    return actions


def _deprojectivize(heads: list[int], labels: list[str]) -> None:
    """The moves cannot make arcs that cross, so such a word was lifted. Give it its true head."""
    children = defaultdict(list)
    for word, head in enumerate(heads):
        children[head].append(word)
    for word, label in enumerate(labels):
        if LIFTED not in label:
            continue
        labels[word], _, label_of_head = label.partition(LIFTED)
        below = deque(child for child in children[heads[word]] if child != word)
        while below and labels[below[0]] != label_of_head:  # breadth first
            below += children[below.popleft()]
        if below:
            children[heads[word]].remove(word)
            heads[word] = below[0]
