"""Search and context quality: python -m benchmarks.recall LOCOMO_JSON [BEAM_JSON]"""

import asyncio
import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from benchmarks import beam, locomo
from benchmarks.chats import load_chats
from benchmarks.stack import Stopwatch, throwaway_stack
from memhouse_projection.search.query_intent import intent_of

UNRELATED = Path(__file__).with_name("unrelated.txt").read_text().splitlines()
ENOUGH_FOR_TEN_SOURCES = {"limit": 30, "budget_chars": 100_000}
CITED = re.compile(r"; message ([\da-f-]{36})")


def read_chats(locomo_path, beam_path=None):
    chats = [locomo.as_chat(each, n) for n, each in enumerate(locomo.read(Path(locomo_path)))]
    return chats + (beam.read(Path(beam_path)) if beam_path else [])


def question_scores(question, ranked, cited):
    """`ranked` has the labels of the results' sources in order, and `cited` those of a context."""
    first_ten, evidence = list(dict.fromkeys(ranked))[:10], question.evidence
    recall = len(evidence.intersection(first_ten)) / len(evidence)
    scores = {
        "recall@10": recall,
        f"recall@10, {question.category}": recall,
        "first is evidence": bool(evidence.intersection(first_ten[:1])),
        "context recall": len(evidence & cited) / len(evidence),
    }
    if question.new:
        values = [label for label in first_ten if label in question.old | question.new]
        scores["new first"] = bool(values) and values[0] in question.new
    return scores


async def measure(client, chats, labels):
    scores, watches, sizes = defaultdict(list), defaultdict(Stopwatch), defaultdict(list)
    for chat in chats:
        name, reader = chat.benchmark, {"peer_key": chat.reader, "scope_path": chat.scope}
        for question in chat.questions:
            asked = {**reader, "query": question.text}
            default = await watches[name, "search"].time(client.call("POST", "search", **asked))
            sizes[name].append(sum(len(each["text"]) for each in default["candidates"]))
            found = await client.call("POST", "search", **asked, **ENOUGH_FOR_TEN_SOURCES)
            context = await watches[name, "context"].time(client.call("POST", "context", **asked))
            ranked = [labels[s] for each in found["candidates"] for s in each["source_message_ids"]]
            cited = {labels[source] for source in CITED.findall(context["text"])}
            for measure, score in question_scores(question, ranked, cited).items():
                scores[name, measure].append((chat.is_tuning, score))
        for query in UNRELATED:
            found = await client.call("POST", "search", **reader, query=query)
            scores[name, "unrelated query finds nothing"].append(
                (chat.is_tuning, not found["candidates"])
            )
    print(f"{'':52}{'all':>14}{'tuning':>14}{'held out':>14}")
    for (name, measure), found in sorted(scores.items()):
        parts = [[s for is_tuning, s in found if is_tuning in p] for p in ({0, 1}, {1}, {0})]
        cells = (f"{mean(part):.3f} of {len(part)}" if part else "" for part in parts)
        print(f"{f'{name}: {measure}':52}" + "".join(f"{cell:>14}" for cell in cells))
    for (name, call), watch in watches.items():
        print(f"{name}: {call} by REST: {watch}")
    for name, each in sizes.items():
        print(
            f"{name}: characters in a default answer: median {median(each):.0f}, most {max(each)}"
        )


def measure_speaker_intent():
    lines = (Path(__file__).with_name("recall_cases") / "speakers.jsonl").read_text().splitlines()
    for split in ("tuning", "heldout"):
        right = [
            intent_of(case["query"].lower()).wants_reply == (case["wants"] == "assistant")
            for case in map(json.loads, lines)
            if case["split"] == split
        ]
        print(f"Whose words a query asks for, {split}: {sum(right)} of {len(right)}")


async def main(*paths):
    measure_speaker_intent()
    chats = read_chats(*paths)
    async with throwaway_stack() as stack:
        client = await stack.account("recall")
        await measure(client, chats, await load_chats(client, chats))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
