"""Refits the local provider's classifier of role-play, borrowed words and retractions.

python -m benchmarks.make_believe_fit
"""

from pathlib import Path

from benchmarks.evaluation import cases
from benchmarks.text_classifier_fit import refit
from memhouse_extraction.local.make_believe import WEIGHTS_FILE, pieces

CASES = Path(__file__).with_name("make_believe_cases")
LABELS = ("play", "announcement", "retraction", "plain")

if __name__ == "__main__":
    texts = {label: (CASES / f"{label}.txt").read_text().splitlines() for label in LABELS}
    ordinary = [c for c in cases.read("chat", ["tuning"]) if c["kind"] in ("casual", "careful")]
    texts["plain"] += [piece for case in ordinary for piece in pieces(case["message"])]
    refit(texts, WEIGHTS_FILE, thresholds=(0, 0.5, 1), has_screen=True)
