"""Tells from the sentences around a claim that it is played, borrowed or taken back."""

import re
from pathlib import Path

from memhouse_extraction.local.framing import SIGN_OFF
from memhouse_extraction.local.text_classifier import TextClassifier
from memhouse_extraction.validation.verbatim.sincerity import STEPS_OUT
from memhouse_extraction.window import Window

WEIGHTS_FILE = Path(__file__).with_name("make_believe_weights.json")
PLAY, ANNOUNCEMENT, RETRACTION = range(3)
THRESHOLD = 0.5  # in log-odds
REACH = 400  # characters
FENCE = "```"
BREAK = re.compile(r"(?<=[.!?…:;])\s+|\n|(?<=\w\*)\s|\s(?=\()")


def pieces(text: str) -> list[str]:
    trimmed = (each.strip(" ,.…:;") for each in BREAK.split(text))
    return [each for each in trimmed if re.search(r"\w\w", SIGN_OFF.sub("", each))]


def is_make_believe(span: str, window: Window, classifier: TextClassifier) -> bool:
    anchor = window.anchor
    before, _, after = anchor.text.partition(span)
    if anchor.speaker is None or STEPS_OUT.search(before):
        return False
    # Code is nobody's remark, and what is said beyond it is about the code.
    just_before, just_after = before.rpartition(FENCE)[2], after.partition(FENCE)[0]
    signs = [(anchor.id, each, RETRACTION) for each in pieces(just_after[:REACH])[:3]]
    opening = pieces(before[:REACH].partition(",")[0])[:1]
    for each in opening + pieces(just_before[-REACH:])[-2:]:
        signs += [(anchor.id, each, PLAY), (anchor.id, each, ANNOUNCEMENT)]
    own = [turn for turn in window.turns if turn.speaker == anchor.speaker]
    signs += [(turn.id, each, PLAY) for turn in own for each in pieces(turn.text[:REACH])[:1]]
    return any(classifier.log_odds_in(id_, piece)[kind] >= THRESHOLD for id_, piece, kind in signs)
