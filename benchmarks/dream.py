"""What a dream-time run costs, by the size of its scope and of its delta.

python -m benchmarks.dream. The model is scripted and answers at once. The embedder is local.
The scope is shared, so any of its statements may be set beside any other.
"""

import asyncio
import json
import random
import re
from datetime import datetime
from statistics import median

from benchmarks.stack import load, throwaway_stack
from tests.support.client import turn
from tests.support.model import ScriptedModel

SIZES = (1000, 10_000)
DELTAS = (1, 20, 100)
ROUNDS = 7
PEOPLE = ("orla", "bram", "cleo", "dara", "emil")
COLOURS = ("red", "blue", "green", "old", "new", "wooden", "steel", "small", "large", "striped")
THINGS = (
    *("kayak", "piano", "tractor", "telescope", "canoe", "trumpet", "caravan", "bicycle", "lamp"),
    *("horse", "goat", "parrot", "camera", "guitar", "clock", "boat", "rabbit", "drone", "sofa"),
)
SYLLABLES = ("ba", "ko", "li", "mu", "ne", "ra", "to", "vi")
FACTS = 5  # of one turn
CLAIM = re.compile(r"I (?:own|have) [^.]+\.")


class Listener(ScriptedModel):
    """Each sentence gives a fact, and every tenth new one contradicts its nearest neighbour."""

    def _candidates(self, message):
        self.forget_claims()
        for claim in CLAIM.findall(message["text"]):
            statement = claim.replace("I own", "{} owns").replace("I have", "{} has")
            self.claims(claim, statement.format(message["name"]))
        return super()._candidates(message)

    def _reasoning(self, statements):
        new = [each["id"] for each in statements if each.get("new")]
        pairs = list(zip(new, statements[len(new) :], strict=False))[9::10]
        edge = {"relation": "contradicts", "rationale": "So."}
        return {"edges": [edge | {"from": start, "to": end["id"]} for start, end in pairs]}

    @property
    def settings(self):
        return {k: v for k, v in super().settings.items() if not k.startswith("embedding")}


class Lives:
    """Of every twenty statements, one is a duplicate and one names a member of a set."""

    def __init__(self):
        self.random = random.Random(1)
        self.said = 0
        self.last = {}

    def sentence(self, peer):
        self.said += 1
        if self.said % 20 == 0 and peer in self.last:
            return self.last.pop(peer).replace(" the ", " ")
        colour, thing = self.random.choice(COLOURS), self.random.choice(THINGS)
        if self.said % 20 == 10:
            name = "".join(self.random.choices(SYLLABLES, k=4)).title()
            return f"I have a {thing} named {name}."
        self.last[peer] = f"I own the {colour} {thing} {self.said}."
        return self.last[peer]

    def turns(self, statements):
        for start in range(0, statements, FACTS):
            peer = self.random.choice(PEOPLE)
            text = " ".join(self.sentence(peer) for _ in range(min(FACTS, statements - start)))
            yield turn(text, peer, session_id=f"s{self.said // 100}", group=True)


async def dream(client, model):
    """Return the changes that it took in, its milliseconds, its model calls and their kilobytes."""
    model.chats.clear()
    (run_id,) = (await client.admin.call("POST", "operations/dream", force=True))["run_ids"]
    run = (await client.admin.call("GET", f"operations/dreams/{run_id}", wait=300))["run"]
    assert (run["status"], run["decision"]) == ("completed", "passed"), run
    took = datetime.fromisoformat(run["finished_at"]) - datetime.fromisoformat(run["created_at"])
    sent = sum(len(json.dumps(body["messages"])) for body in model.chats)
    return int(run["counts"]["changes"]), took.total_seconds() * 1000, len(model.chats), sent / 1000


async def main():
    print("statements  changes  median ms  model calls  prompt kB")
    async with Listener() as model, throwaway_stack(**model.settings) as stack:
        for size in SIZES:
            client, lives = await stack.account(f"of-{size}"), Lives()
            await client.share("/team")
            await load(client, list(lives.turns(size)))
            costs = {"all": [await dream(client, model)]}
            for _ in range(ROUNDS):
                for delta in DELTAS:
                    await load(client, list(lives.turns(delta)))
                    costs.setdefault(delta, []).append(await dream(client, model))
            for rounds in costs.values():
                changes, took, calls, sent = map(median, zip(*rounds, strict=True))
                print(f"{size:10,} {changes:8,} {took:10,.0f} {calls:12} {sent:10.1f}", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
