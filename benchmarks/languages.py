"""Measures search in Spanish, German and Chinese with each local embedder."""

import argparse
import asyncio
import json
from collections import defaultdict
from pathlib import Path

from benchmarks.stack import Stopwatch, load, throwaway_stack
from memhouse_models import local_embedder
from tests.support.client import turn

CASES = Path(__file__).with_name("recall_cases") / "languages.jsonl"


async def measure(stack, embedder, cases, splits):
    """Each language's messages share a scope, and each has a session of its own."""
    client = await stack.account(embedder)
    await client.admin.call("PUT", "models/embedder", provider="local", model=embedder)
    turns = [
        turn(case["message"], scope_path=f"/{case['language']}", session_id=f"s{number}")
        for number, case in enumerate(cases)
    ]
    ids = await load(client, turns)
    ranks, stopwatch = defaultdict(list), Stopwatch()
    for case, message_id in zip(cases, ids, strict=True):
        if case["split"] not in splits:
            continue
        search = client.search(case["question"], scope_path=f"/{case['language']}")
        sources = (
            each for hit in await stopwatch.time(search) for each in hit["source_message_ids"]
        )
        top = list(dict.fromkeys(sources))[:3]
        across = "same language" if case["message_language"] == case["language"] else "in English"
        for group in ("all", case["language"], f"message {across}"):
            ranks[case["split"], group].append((message_id in top[:1], message_id in top))
    for (split, group), hits in sorted(ranks.items()):
        first, top_three = map(sum, zip(*hits, strict=True))
        print(f"{embedder}, {split}, {group}: top-1 {first}, top-3 {top_three}, of {len(hits)}")
    indexes = await client.admin.call("GET", "operations/indexes")
    print(f"{embedder}: {stopwatch}; flagged: {indexes['scopes_needing_multilingual']}")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", nargs="+", choices=["tuning", "heldout"], default=["tuning"])
    options = parser.parse_args()

    cases = [json.loads(line) for line in CASES.read_text().splitlines()]
    await local_embedder.download(local_embedder.MULTILINGUAL)
    async with throwaway_stack() as stack:
        for embedder in local_embedder.MODELS:
            await measure(stack, embedder, cases, options.splits)


if __name__ == "__main__":
    asyncio.run(main())
