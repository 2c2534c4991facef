"""Measures the local extractor on LoCoMo: coverage, refusals, speed, and a sample to label."""

import argparse
import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil

from memhouse_extraction.local import LocalExtractor
from memhouse_extraction.validation import Refusal, validate
from memhouse_extraction.window import Peer, Turn, Window
from memhouse_models.downloads import spacy_model


def windows(conversation: dict[str, Any]) -> Iterator[Window]:
    names = (conversation["speaker_a"], conversation["speaker_b"])
    peers = {name: Peer(uuid4(), name.lower(), name) for name in names}
    for session, said in conversation.items():
        if not isinstance(said, list):
            continue
        written = conversation[f"{session}_date_time"]
        at = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        turns = [
            Turn(uuid4(), t["dia_id"], peers[t["speaker"]], "user", at, t["text"]) for t in said
        ]
        for end in range(1, len(turns) + 1):
            yield Window(tuple(turns[max(0, end - 6) : end]), tuple(peers.values()), frozenset())


def reference_turns(observation: dict[str, Any]) -> set[str]:
    cited = (
        ids for session in observation.values() for facts in session.values() for _, ids in facts
    )
    return {
        alias.strip()
        for ids in cited
        for alias in (ids if isinstance(ids, list) else ids.split(","))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--conversations", type=int, nargs="+", help="by position; default all")
    parser.add_argument("--sample", type=int, default=0, help="print this many facts")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    data = json.loads(options.locomo.read_text())
    extractor = LocalExtractor(asyncio.run(spacy_model()))
    facts: list[tuple[str, str]] = []
    refusals: Counter[str] = Counter()
    messages = references = covered = 0
    seconds = 0.0
    for position in options.conversations or range(len(data)):
        wanted = reference_turns(data[position]["observation"])
        for window in windows(data[position]["conversation"]):
            started = time.process_time()
            candidates = extractor.extract(window)
            seconds += time.process_time() - started
            before = len(facts)
            for candidate in candidates:
                if isinstance(outcome := validate(candidate, window), Refusal):
                    refusals[outcome.value] += 1
                else:
                    facts.append((outcome.statement, candidate.span))
            messages += 1
            references += window.anchor.alias in wanted
            covered += window.anchor.alias in wanted and len(facts) > before

    sample = random.Random(options.seed).sample(facts, min(options.sample, len(facts)))
    for number, (statement, span) in enumerate(sample, 1):
        print(f"{number}. {statement}\t{span!r}")
    print(f"{len(facts)} facts from {messages} messages; refused: {dict(refusals)}")
    print(f"reference turns with a fact: {covered} of {references} ({covered / references:.1%})")
    print(f"{messages / seconds:.0f} messages per CPU second")
    print(f"{psutil.Process().memory_info().rss / 2**20:.0f} MiB resident")


if __name__ == "__main__":
    main()
