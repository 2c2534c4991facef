"""The model's `parser`: a greedy arc-eager parser, for one sentence at a time."""

import json
from collections import deque
from enum import IntEnum
from pathlib import Path

import numpy as np

from memhouse_extraction.local.spacy_model.files import Floats, read_layers, unpack

NO_WORD = -1
CONTEXT_WORDS = 8
LIFTED = "||"  # the label "a||b" is an arc "a" whose true head is a word below, labelled "b"


class Move(IntEnum):
    """A transition, by its number in the model's files."""

    SHIFT = 0
    REDUCE = 1
    LEFT_ARC = 2
    RIGHT_ARC = 3
    BREAK = 4  # starts another sentence, so it is never taken


class _State:
    """A sentence that is partly parsed. The next word is at the end of `buffer`."""

    def __init__(self, length: int) -> None:
        self.stack: list[int] = []
        self.buffer = [*reversed(range(length))]
        self.heads = [NO_WORD] * length
        self.labels = ["ROOT"] * length
        self.was_put_back = [False] * length
        self._leftmost_child = [NO_WORD] * length
        self._right_children = [[NO_WORD] for _ in range(length)]

    def context(self) -> tuple[int, ...]:
        """The words on which the next move depends."""
        stack, buffer = self.stack, self.buffer
        return (
            buffer[-1],
            buffer[-2] if len(buffer) > 1 else NO_WORD,
            stack[-1],
            stack[-2] if len(stack) > 1 else NO_WORD,
            stack[-3] if len(stack) > 2 else NO_WORD,
            self._leftmost_child[buffer[-1]],
            self._leftmost_child[stack[-1]],
            self._right_children[stack[-1]][-1],
        )

    def apply(self, move: Move, label: str = "") -> None:
        stack, buffer = self.stack, self.buffer
        if move is Move.SHIFT:
            stack.append(buffer.pop())
        elif move is Move.REDUCE:
            if self.heads[word := stack.pop()] == NO_WORD and stack:
                self.was_put_back[word] = True
                buffer.append(word)
        elif move is Move.LEFT_ARC:
            word, head = stack.pop(), buffer[-1]
            if self.heads[word] != NO_WORD:
                self._right_children[self.heads[word]].pop()
            self.heads[word], self.labels[word], self._leftmost_child[head] = head, label, word
            self.was_put_back[head] = False
        else:
            word, head = buffer.pop(), stack[-1]
            self.heads[word], self.labels[word] = head, label
            self._right_children[head].append(word)
            stack.append(word)


class DependencyParser:
    """Scores the possible moves with a small network, and takes the best, until no word is left."""

    def __init__(self, model_folder: Path) -> None:
        counts = json.loads(unpack(model_folder / "parser" / "moves")["moves"])
        self._actions = [
            (move, label)
            for move in Move
            for _, label in sorted(((n, of) for of, n in counts[str(move)].items()), reverse=True)
        ]
        hidden, output, narrowing = (each.weights for each in read_layers(model_folder / "parser"))
        self._narrowing, self._narrowing_bias = narrowing["W"].T.copy(), narrowing["b"]
        self._hidden = hidden["W"].swapaxes(1, 2).reshape(-1, len(narrowing["b"])).T.copy()
        self._hidden_bias = hidden["b"].T.flatten()
        self._of_no_word = hidden["pad"].swapaxes(2, 3).reshape(1, -1)
        self._output = output["W"]
        moves = np.array([move for move, _ in self._actions])
        # The output's bias, with the moves that are not allowed ruled out.
        self._biases: dict[tuple[bool, bool], Floats] = {}
        for may_shift, may_reduce in ((False, False), (False, True), (True, False), (True, True)):
            is_allowed = np.array([may_shift, may_reduce, True, True, False])[moves]
            self._biases[may_shift, may_reduce] = np.where(is_allowed, output["b"], -np.inf)

    def parse(self, vectors: Floats) -> tuple[list[int], list[str]]:
        """Each word's head, which for the root is NO_WORD, and the label of its arc."""
        # What each word would add to the hidden layer in each place of a context.
        by_word = (vectors @ self._narrowing + self._narrowing_bias) @ self._hidden
        shares = np.concatenate((by_word, self._of_no_word))
        shares = shares.reshape(len(shares), CONTEXT_WORDS, -1)
        shares[:, 0] += self._hidden_bias
        places, ones = np.arange(CONTEXT_WORDS), np.ones(CONTEXT_WORDS, np.float32)
        width, state = self._output.shape[1], _State(len(vectors))
        while state.stack or state.buffer:
            if not state.stack or not state.buffer:
                state.apply(Move.REDUCE if state.stack else Move.SHIFT)
                continue
            pieces = ones.dot(shares[state.context(), places])
            scores = self._output.dot(np.maximum(pieces[:width], pieces[width:]))
            may_shift = len(state.buffer) > 1 and not state.was_put_back[state.buffer[-1]]
            scores += self._biases[may_shift, len(state.stack) > 1]
            state.apply(*self._actions[scores.argmax()])
        _lower_lifted_arcs(state.heads, state.labels)
        return state.heads, state.labels


def _lower_lifted_arcs(heads: list[int], labels: list[str]) -> None:
    """The parser cannot make arcs that cross, so it attaches such a word higher up and marks it."""
    if not (lifted := [word for word, label in enumerate(labels) if LIFTED in label]):
        return
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]  # the last is NO_WORD's
    for word, head in enumerate(heads):
        children[head].append(word)
    for word in lifted:
        labels[word], _, wanted = labels[word].partition(LIFTED)
        below = deque(child for child in children[heads[word]] if child != word)
        while below and labels[below[0]] != wanted:
            below += children[below.popleft()]
        if below:
            children[heads[word]].remove(word)
            heads[word] = below[0]
