"""Builds the prompt for some anchors, and fits it to the model's context."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from memhouse_extraction.llm.contract import Contract
from memhouse_extraction.llm.excerpts import known_json, message_json
from memhouse_extraction.llm.reading import Reading
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.window import Window
from memhouse_models.prompt import Prompt

OUTPUT_TOKENS_PER_SIBLING = 256
MIN_KNOWN = 5  # so many known statements outrank even the turn before the anchor
MAX_SUBJECTS = 20  # in a larger session, the model is offered only those whom the window names


def _offered_subjects(window: Window) -> list[str]:
    if len(window.subjects) <= MAX_SUBJECTS:
        return [peer.offered_as for peer in window.subjects]
    speakers = {turn.speaker for turn in window.turns}
    words = {
        word.strip(",.:;!?@").removesuffix("'s") for t in window.turns for word in t.excerpt.split()
    }
    return [
        peer.offered_as
        for peer in window.subjects
        if peer in speakers or not words.isdisjoint([peer.key, *(peer.name or "").split()])
    ]


def _oldest_first(statements: Iterable[OwnStatement]) -> list[OwnStatement]:
    return sorted(statements, key=attrgetter("said_at", "text"))


def _payload(readings: Sequence[Reading]) -> dict[str, object]:
    windows = [reading.window for reading in readings]
    turns = {turn.id: turn for window in windows for turn in window.shown_turns}
    turns |= {window.anchor.id: window.anchor for window in windows}  # whole, if also context
    payload: dict[str, object] = {
        "messages": [message_json(turn) for turn in turns.values()],
        "anchors": [
            {
                "anchor_id": window.anchor.alias,
                "window": [turn.alias for turn in window.shown_turns],
                "subjects": _offered_subjects(window),
                **(
                    {"known": [each.alias for each in _oldest_first(window.known)]}
                    if window.known
                    else {}
                ),
            }
            for window in windows
        ],
    }
    if known := {each for window in windows for each in window.known}:
        payload["known"] = list(map(known_json, _oldest_first(known)))
    if repaired := [each for each in readings if each.result.problems]:
        payload["repair"] = [
            {"anchor_id": each.window.anchor.alias, "problems": each.result.problems}
            for each in repaired
        ]
    return payload


@dataclass(frozen=True, slots=True)
class PromptBuilder:
    """Builds prompts under one contract, within a model's context size."""

    contract: Contract
    context_tokens: int
    output_tokens: int  # reserved for the first anchor

    def prompt(self, readings: Sequence[Reading]) -> Prompt:
        reserve = self.output_tokens * max(reading.output_factor for reading in readings)
        reserve += OUTPUT_TOKENS_PER_SIBLING * (len(readings) - 1)
        return Prompt(self.contract.instructions, _payload(readings), self.contract.schema, reserve)

    def prompt_for_all(self, readings: Sequence[Reading]) -> Prompt | None:
        """The one prompt that asks about them all, if nothing needs to be split or left out."""
        prompt = self.prompt(readings)
        return prompt if prompt.surely_fits(self.context_tokens) else None

    def fits_alone(self, reading: Reading) -> bool:
        """Whether it fits, if need be without its earlier turns and known statements."""
        bare = replace(reading)
        bare.limit_context(0)
        bare.limit_known(0)
        return self.prompt([bare]).fits(self.context_tokens)

    def passages(self, reading: Reading) -> list[Reading] | None:
        """The reading, split until each part fits. None if even a short part does not."""
        if self.fits_alone(reading):
            return [reading]
        passages = []
        for half in reading.halves():
            if (parts := self.passages(half)) is None:
                return None
            passages += parts
        return passages or None

    def pack(self, readings: Sequence[Reading]) -> list[list[Reading]]:
        """Trim each reading to fit, and put them, in order, into few calls."""
        calls: list[list[Reading]] = []
        for reading in readings:
            self._trim(reading)
            if calls and self._can_join(calls[-1], reading):
                calls[-1].append(reading)
            else:
                calls.append([reading])
        return calls

    def _trim(self, reading: Reading) -> None:
        """Leave out what matters least until it fits, but never any of the passage."""
        problems = reading.result.problems
        while not self.prompt([reading]).fits(self.context_tokens):
            known_count = len(reading.window.known)
            if reading.context_size > 1 or (reading.context_size and known_count <= MIN_KNOWN):
                reading.limit_context(reading.context_size - 1)
            elif known_count:
                reading.limit_known(known_count // 2)
            elif problems[1:]:
                problems.pop()
            else:
                return

    def _can_join(self, call: Sequence[Reading], reading: Reading) -> bool:
        """Only whole anchors share a call, and a shared call is counted in bytes."""
        are_whole = all(each.window.anchor.shown is None for each in (*call, reading))
        return are_whole and self.prompt([*call, reading]).surely_fits(self.context_tokens)
