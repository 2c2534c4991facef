"""Search and context at 10,000 and 100,000 items, and vector recall beside them.

python -m benchmarks.scale LOCOMO_JSON. Its words and questions are LoCoMo's, mixed at random.
"""

import asyncio
import random
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import locomo
from benchmarks.stack import Stopwatch, load, throwaway_stack
from memhouse_models import local_embedder
from memhouse_models.vector_space import unit
from memhouse_projection.language.terms import STOP_WORDS
from tests.support.client import turn
from tests.support.model import ScriptedModel

SIZES = (10_000, 100_000)
NEIGHBOURS = (500, 5000)  # the first is searched exactly, and the second by its sketches
QUERIES = 200
SESSION_TURNS = 20
FACTS = 6  # of every second turn
START = datetime(2022, 1, 1, tzinfo=UTC)
CLAIM = re.compile(r"I own the [a-z]+ [a-z]+ \d+\.")


class Owners(ScriptedModel):
    """Each "I own" sentence gives a fact. Half are personal, and half for every reader."""

    def _candidates(self, message):
        self.forget_claims()
        self.chats.clear()
        for at, claim in enumerate(CLAIM.findall(message["text"])):
            statement = claim.replace("I own", f"{message['name']} owns")
            self.claims(claim, statement, sensitivity=("personal", "internal")[at % 2])
        return super()._candidates(message)

    @property
    def settings(self):
        return {k: v for k, v in super().settings.items() if not k.startswith("embedding")}


class Talk:
    def __init__(self, conversations):
        self.random = random.Random(1)
        texts = [said.text for each in conversations for said in each.turns]
        self.sentences = [s for text in texts for s in re.split(r"(?<=[.!?]) ", text)]
        words = re.findall(r"\b[a-z]{5,}\b", " ".join(texts))
        self.words = [word for word in words if word not in STOP_WORDS]
        first = conversations[0]
        self.speakers = list(dict.fromkeys(said.speaker for said in first.turns))
        self.questions = [question.text for question in first.questions][:QUERIES]

    def text(self):
        return " ".join(self.random.choices(self.sentences, k=3))

    def turn(self, number):
        owned = (
            f"I own the {' '.join(self.random.choices(self.words, k=2))} {number}."
            for _ in range(FACTS * (number % 4 < 2))
        )
        session = number // SESSION_TURNS
        return turn(
            " ".join([self.text(), *owned]),
            self.speakers[number % 2].lower(),
            session_id=f"s{session}",
            group=True,
            occurred_at=(START + timedelta(hours=12 * session)).isoformat(),
        )


async def items_of(client):
    return (await client.admin.call("GET", "operations/indexes"))["indexes"][0]["total"]


async def grow(client, talk, said, size):
    """Return how many turns it then has."""
    while (missing := size - await items_of(client)) > 0:
        more = missing // (1 + FACTS // 2) + 1
        await load(client, [talk.turn(number) for number in range(said, said + more)])
        said += more
    return said


async def time_reads(client, talk):
    reader = talk.speakers[0].lower()
    search, context = Stopwatch(), Stopwatch()
    for number, question in enumerate(talk.questions * 3):
        assert await search.time(client.search(question, reader)) is not None
        asked = {"scope_path": "/team", "peer_key": reader, "session_id": f"s{number % 100}"}
        assert (await context.time(client.call("POST", "context", **asked)))["text"]
    print(f"{await items_of(client):,} items. Search: {search}. Context: {context}", flush=True)
    return search.median, context.median


async def vector_recall(client, talk, size):
    """The embedder passes over U+FFFD, which hides each word from keywords. So meaning ranks."""
    texts = list({re.sub(r"[^a-z ]", "", talk.text().lower())[:300] for _ in range(2 * size)})
    texts = sorted(text for text in texts if len(text) > 80)
    texts = talk.random.sample(texts, size)
    turns = [
        turn("\ufffd".join(text), "reader", session_id=f"s{n}") for n, text in enumerate(texts)
    ]
    ids = np.array(await load(client, turns))
    embedder = local_embedder.LocalEmbedder(await local_embedder.download())
    vectors = np.array([unit(vector) for vector in embedder.embed(texts)])
    recalls = []
    for question in talk.questions:
        exact = ids[np.argsort(-vectors @ embedder.embed([question])[0])[:10]]
        found = await client.search(question, "reader", types=["message"])
        recalls.append(len({each["id"] for each in found}.intersection(exact)) / 10)
    print(f"Vector recall@10 of an Account with {size:,} items beside it: {mean(recalls):.3f}")


async def main(path):
    talk, said, medians = Talk(locomo.read(path)), 0, []
    async with Owners() as model, throwaway_stack(**model.settings) as stack:
        large = await stack.account("large")
        await large.share("/team")
        for size in SIZES:
            said = await grow(large, talk, said, size)
            medians.append(await time_reads(large, talk))
        search, context = np.divide(medians[1], medians[0])
        print(
            f"Ten times the items: search takes {search:.2f} times as long, context {context:.2f}"
        )
        for size in NEIGHBOURS:
            await vector_recall(await stack.account(f"beside-{size}"), talk, size)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
