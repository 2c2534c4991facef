"""Fits the ranking weights: python -m benchmarks.fit_ranking LOCOMO_JSON BEAM_JSON

It searches the tuning chats in this process, and records every loaded item's signals. It then finds
the weights under which a softmax over each question's items best predicts the evidence. The two
benchmarks count equally.
"""

import asyncio
import sys
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import aiohttp
import numpy as np

from benchmarks.chats import load_chats
from benchmarks.recall import ENOUGH_FOR_TEN_SOURCES, read_chats
from memhouse_deploy.embedded.stack import embedded_stack
from memhouse_deploy.settings import Settings
from memhouse_projection.search import ranking, retrieval
from memhouse_store.ids import as_uuid
from tests.support.client import Client

L2_PENALTY = 3e-4
NEWTON_STEPS = 15


@asynccontextmanager
async def client_in_process(folder):
    async with (
        embedded_stack(Settings(data_dir=folder), port=0) as stack,
        aiohttp.ClientSession() as http,
    ):
        yield Client(http, stack.url, stack.api_key, stack.admin_key)


async def record_signals(client, chats, labels):
    """For each question: its chat, itself, its `RankingSignals`, and each item's source's label."""
    recorded = []
    for chat in chats:
        for question in chat.questions:
            with patch.object(retrieval, "rank", wraps=ranking.rank) as rank:
                await client.search(
                    question.text, chat.reader, chat.scope, **ENOUGH_FOR_TEN_SOURCES
                )
            signals = rank.call_args.args[0]
            first = {s.id: s.source_ids[0] for s in signals.statements if s.source_ids}
            sources = [labels.get(str(first.get(each, each))) for each in map(as_uuid, signals.ids)]
            recorded.append((chat, question, signals, sources))
    return recorded


def fit(recorded, names):
    sizes = Counter(chat.benchmark for chat, *_ in recorded)
    examples = []
    for chat, question, signals, sources in recorded:
        # A statement and its message share one turn's credit.
        credit = [(each in question.evidence) / sources.count(each) for each in sources]
        share = len(question.evidence) * sizes[chat.benchmark] * len(sizes)
        values = np.array([getattr(signals, name) for name in names], float).T
        examples.append((values, np.array(credit) / share))
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        gradient, hessian = L2_PENALTY * weights, L2_PENALTY * np.eye(len(names))
        for values, credit in examples:
            chances = np.exp(values @ weights)
            chances /= chances.sum()
            centred = values - chances @ values
            gradient -= credit @ centred
            hessian += credit.sum() * (centred.T * chances) @ centred
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(np.abs(step).max(), 1)
    return dict(zip(names, weights.round(1).tolist(), strict=True))


async def main(*paths):
    chats = [chat for chat in read_chats(*paths) if chat.is_tuning]
    with TemporaryDirectory() as folder:
        async with client_in_process(Path(folder)) as client:
            recorded = await record_signals(client, chats, await load_chats(client, chats))
    print(fit(recorded, list(ranking.FITTED_WEIGHTS)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
