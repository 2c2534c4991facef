"""The moves by which an arc-eager parser builds a sentence's tree, as spaCy defines them.

Words wait in a buffer, and then on a stack until they have their arcs. A word is its index.
"""

from enum import IntEnum

NO_WORD = -1


class Move(IntEnum):
    """A transition, by its number in the model's files."""

    SHIFT = 0  # the next word goes on the stack
    REDUCE = 1  # the top word leaves the stack
    LEFT_ARC = 2  # the next word becomes the head of the top word, which leaves the stack
    RIGHT_ARC = 3  # the top word becomes the head of the next word, which goes on the stack
    BREAK = 4  # starts another sentence, so it is never allowed


class ParseState:
    """A sentence that is partly parsed."""

    def __init__(self, length: int) -> None:
        self.heads = [NO_WORD] * length
        self.labels = ["ROOT"] * length
        self._stack: list[int] = []
        self._buffer = [*reversed(range(length))]  # the next word is the last
        self._was_put_back = [False] * length
        self._leftmost_child = [NO_WORD] * length
        self._right_children = [[NO_WORD] for _ in range(length)]

    def advance_to_choice(self) -> bool:
        """Make the moves that have no alternative. False if that completes the tree."""
        while not (self._stack and self._buffer):
            if self._stack:
                self.apply(Move.REDUCE)
            elif self._buffer:
                self.apply(Move.SHIFT)
            else:
                return False
        return True

    def forbidden_moves(self) -> list[Move]:
        forbidden = [Move.BREAK]
        if len(self._buffer) == 1 or self._was_put_back[self._buffer[-1]]:
            forbidden.append(Move.SHIFT)
        if len(self._stack) == 1:
            forbidden.append(Move.REDUCE)
        return forbidden

    def context(self) -> tuple[int, ...]:
        """The words on which the choice depends."""
        stack, buffer = self._stack, self._buffer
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
        stack, buffer = self._stack, self._buffer
        if move is Move.SHIFT:
            stack.append(buffer.pop())
        elif move is Move.REDUCE:
            word = stack.pop()
            if stack and self.heads[word] == NO_WORD:  # only the root may end without a head
                self._was_put_back[word] = True
                buffer.append(word)
        elif move is Move.LEFT_ARC:
            word, head = stack.pop(), buffer[-1]
            if self.heads[word] != NO_WORD:  # the new arc replaces that one
                self._right_children[self.heads[word]].pop()
            self.heads[word], self.labels[word] = head, label
            self._leftmost_child[head] = word
            self._was_put_back[head] = False
        else:
            word, head = buffer.pop(), stack[-1]
            self.heads[word], self.labels[word] = head, label
            self._right_children[head].append(word)
            stack.append(word)
