"""Runs a suite's cases through the pipeline, and counts what came of them."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from benchmarks.evaluation.cases import SPEAKER_KEY, states, window_of
from benchmarks.evaluation.changes import play
from memhouse_extraction.candidate import Candidate

CONCURRENT_CASES = 8


@dataclass
class Scores:
    """Each measure's outcomes, the error classes of failed cases, and a line for each mistake."""

    outcomes: dict = field(default_factory=lambda: defaultdict(list))
    failures: Counter = field(default_factory=Counter)
    mistakes: list = field(default_factory=list)
    statements: list = field(default_factory=list)  # each kept one, with its case

    def count(self, measure, outcome, mistake=None):
        self.outcomes[measure].append(bool(outcome))
        if mistake and not outcome:
            self.mistakes.append(f"{measure}: {mistake}")

    def share(self, measure):
        return sum(self.outcomes[measure]) / len(self.outcomes[measure])


async def _results(cases, run, scores):
    """Each case with its result. A case whose calls failed counts only as a failure."""
    slots = asyncio.Semaphore(CONCURRENT_CASES)

    async def limited(case):
        async with slots:
            return case, await run(case)

    results = await asyncio.gather(*map(limited, cases))
    for _, result in results:
        scores.count("Completed", not result.failure)
        if result.failure:
            scores.failures[result.failure.error_class] += 1
    return [(case, result) for case, result in results if not result.failure]


def _candidate(case, window):
    return Candidate(
        statement=case["statement"],
        span=case["span"],
        source_ids=[window.anchor.alias],
        subject=SPEAKER_KEY if case["speaker"] in case["statement"] else None,
        kind="fact",
        confidence="stated",
        sensitivity="personal",
        target="peer",
        relevant_from=None,
        relevant_until=None,
    )


async def score_verification(pipeline, cases):
    async def judge(case):
        window = window_of(case)
        return await pipeline.judge(_candidate(case, window), window)

    scores = Scores()
    for case, result in await _results(cases, judge, scores):
        supports = [proposal.support for proposal in result.proposals]
        told = (
            f"{case['id']} {case['message']!r} -> {case['statement']} {supports or result.refused}"
        )
        if case["faithful"]:
            scores.count("Faithful statements kept", supports, told)
        else:
            scores.count("False statements refused", not supports, told)
            window = window_of(case)
            checked = pipeline.validate(_candidate(case, window), window)
            is_taken = getattr(checked, "support", None)  # without asking the verifier
            scores.count("False statements not taken as verbatim", not is_taken)
    return scores


async def score_extraction(pipeline, cases):
    scores = Scores()
    for case, result in await _results(cases, lambda c: pipeline.extract(window_of(c)), scores):
        kept = [proposal.statement for proposal in result.proposals]
        told = f"{case['id']} {case['message']!r} -> {kept} {result.refused or ''}"
        scores.statements += [(case, statement) for statement in kept]
        for fact in case["expected"]:
            found = [each for each in result.proposals if states(each.statement, fact)]
            scores.count("Expected facts found", found, f"({fact['fact']}) {told}")
            if found and "private" in fact:
                _count_sensitivity(scores, fact, found, told)
        for statement in kept:
            is_false = any(states(statement, fact) for fact in case["forbidden"])
            scores.count("Kept statements that match no false fact", not is_false, told)
        for is_kept in [True] * len(kept) + [False] * sum(result.refused.values()):
            scores.count("Candidates kept", is_kept, told)
    return scores


def _count_sensitivity(scores, fact, proposals, told):
    is_shared = any(each.sensitivity in ("public", "internal") for each in proposals)
    if fact["private"]:
        scores.count("Private facts labelled private", not is_shared, f"({fact['fact']}) {told}")
    else:
        scores.count("Team facts labelled shareable", is_shared, f"({fact['fact']}) {told}")


async def score_changes(pipeline, cases):
    scores = Scores()
    for case, played in await _results(cases, lambda case: play(pipeline, case), scores):
        gone = played.replaced | played.forgotten
        said = [turn["content"] for turn in case["turns"]]
        told = f"{case['id']} {said} -> {played.by_turn}, gone {sorted(gone)}"
        for label in ("replaced", "kept", "forgotten", "current"):
            for fact in case[label]:
                texts = [text for text in played.by_turn[fact["turn"]] if states(text, fact)]
                _count_fact(scores, label, texts, played, f"({fact['fact']}) {told}")
    return scores


def _count_fact(scores, label, texts, played, told):
    """`texts` are the statements that gave the fact. One that was never stored cannot go stale."""
    gone = played.replaced | played.forgotten
    if label == "current":
        scores.count("New facts stored and current", {*texts} - gone, told)
        return
    scores.count("Earlier facts stored", texts, told)
    if texts and label == "kept":
        scores.count("Facts that still hold, not dropped", {*texts} - gone, told)
    elif texts and label == "replaced":
        scores.count("Changes to stored facts applied", {*texts} <= played.replaced, told)
    elif texts:
        scores.count("Requests to forget carried out", {*texts} <= played.forgotten, told)


SUITES = {
    "support": score_verification,
    "extraction": score_extraction,
    "chat": score_extraction,
    "change": score_changes,
    "keyless_change": score_changes,
}
