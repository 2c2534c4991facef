"""Tells from the sentences around a claim that it is played, borrowed or taken back."""

import re
from pathlib import Path
from uuid import UUID

from cachetools import LRUCache

from memhouse_extraction.local.framing import SIGN_OFF
from memhouse_extraction.local.text_classifier import TextClassifier
from memhouse_extraction.validation.verbatim.sincerity import STEPS_OUT
from memhouse_extraction.window import Turn, Window

WEIGHTS_FILE = Path(__file__).with_name("make_believe_weights.json")
PLAY, ANNOUNCEMENT, RETRACTION = range(3)
THRESHOLD = 0.5  # in log-odds
CACHED_PIECES = 2000
REACH = 400  # characters
BREAK = re.compile(r"(?<=[.!?…:;])\s+|\n|(?<=\w\*)\s|\s(?=\()")


def pieces(text: str) -> list[str]:
    trimmed = (each.strip(" ,.…:;") for each in BREAK.split(text))
    return [each for each in trimmed if re.search(r"\w\w", SIGN_OFF.sub("", each))]


class MakeBelieveDetector:
    """Scores each piece of a turn once, though several claims and later turns ask about it."""

    def __init__(self, classifier: TextClassifier) -> None:
        self._classifier = classifier
        # By turn and hash, so that it holds no text, and serves no other conversation.
        self._scores: LRUCache[tuple[UUID, int], list[float]] = LRUCache(CACHED_PIECES)

    def is_make_believe(self, span: str, window: Window) -> bool:
        anchor = window.anchor
        before, _, after = anchor.text.partition(span)
        if anchor.speaker is None or STEPS_OUT.search(before):
            return False
        signs = [(anchor, each, RETRACTION) for each in pieces(after[:REACH])[:3]]
        opening = pieces(before[:REACH].partition(",")[0])[:1]
        for each in opening + pieces(before[-REACH:])[-2:]:
            signs += [(anchor, each, PLAY), (anchor, each, ANNOUNCEMENT)]
        own = [turn for turn in window.turns if turn.speaker == anchor.speaker]
        signs += [(turn, each, PLAY) for turn in own for each in pieces(turn.text[:REACH])[:1]]
        return any(self._log_odds(turn, piece)[kind] >= THRESHOLD for turn, piece, kind in signs)

    def _log_odds(self, turn: Turn, piece: str) -> list[float]:
        if (key := (turn.id, hash(piece))) not in self._scores:
            self._scores[key] = self._classifier.log_odds(piece)
        return self._scores[key]
