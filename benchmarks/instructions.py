"""Whether a standing instruction or preference reaches the context of a question it applies to.

python -m benchmarks.instructions. Each person has said ten of the model-written cases, and then a
hundred other things. The stack has the default settings and the local models.
"""

import asyncio
import json
from collections import defaultdict
from pathlib import Path

from benchmarks.stack import load, throwaway_stack
from tests.support.client import turn

CASES = Path(__file__).with_name("recall_cases") / "standing.jsonl"
SENTENCES = Path(__file__).with_name("sensitivity_cases") / "tuning.jsonl"
PEOPLE = 6  # for each split


async def main():
    cases = [c for c in map(json.loads, CASES.read_text().splitlines()) if c["kind"] != "none"]
    cases.sort(key=lambda case: case["split"])
    people = [f"{case['split']}{number % PEOPLE}" for number, case in enumerate(cases)]
    later = [json.loads(line)["text"] for line in SENTENCES.read_text().splitlines()[:100]]
    old = {"session_id": "old", "occurred_at": "2020-01-01T00:00:00Z"}
    turns = [
        turn(case["text"], person, **old | {"session_id": f"old{number}"})
        for number, (case, person) in enumerate(zip(cases, people, strict=True))
    ]
    turns += [turn(text, person, session_id="new") for person in set(people) for text in later]
    async with throwaway_stack() as stack:
        client, reached = await stack.account("instructions"), defaultdict(list)
        ids = await load(client, turns)
        for case, person, message_id in zip(cases, people, ids, strict=False):
            asked = {"scope_path": "/team", "peer_key": person, "query": case["applies_to"]}
            context = await client.call("POST", "context", **asked)
            reached[case["kind"], case["split"]].append(message_id in context["text"])
    for (kind, split), each in sorted(reached.items()):
        print(f"{kind}, {split}: {sum(each)} of {len(each)} reach the context")


if __name__ == "__main__":
    asyncio.run(main())
