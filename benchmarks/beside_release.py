"""Search and accept, today and in the latest release. The two stacks take turns at each step."""

import asyncio
import statistics
import time
from argparse import ArgumentParser
from contextlib import AsyncExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from benchmarks.peers.systems import mock_model, mock_settings
from benchmarks.script import Script
from tests.support.waiting import eventually
from tests.upgrade.releases import RELEASES, installed
from tests.upgrade.stack import running_up

STORED = 2000
USERS = 200
CLIENTS = 32
ROUNDS = 25  # a burst takes tens of milliseconds, so one slow commit can double it
BURST = 320


def in_team(said):
    return {
        "scope_path": f"/team/{said.conversation}",
        "session_id": said.session,
        "peer_key": said.speaker.lower(),
        "peer_name": said.speaker,
        "occurred_at": said.at.isoformat(),
        "content": said.text,
    }


def of_user(number, said):
    """One of many people who chat alone in one scope. Each has five turns in a session."""
    user = f"user-{number % USERS}"
    session = f"{user}-{number // USERS // 5}"
    return in_team(said) | {"scope_path": "/app", "peer_key": user, "session_id": session}


async def both_stacks(exits, settings):
    folder, release = Path(exits.enter_context(TemporaryDirectory())), await installed(RELEASES[-1])
    return [
        await exits.enter_async_context(running_up(folder / name, settings, version))
        for name, version in (("release", release), ("today", None))
    ]


async def idle(stacks):
    async def done():
        await asyncio.sleep(0.25)
        return not any([await stack.count("ledger.outbox") for stack in stacks])

    await eventually(done, 3600)


async def timed(call):
    began = time.perf_counter()
    await call
    return (time.perf_counter() - began) * 1000


def report(title, times):
    old, new = map(statistics.median, times)
    print(f"{title}: release {old:.2f} ms, today {new:.2f} ms, ratio {new / old:.2f}", flush=True)


async def compare_searches(title, stacks, questions):
    """Each is timed on its second and third asking, with either stack going first once."""
    times = [[], []]
    for asking in range(3):
        for query, reader, path in questions:
            for at in (0, 1) if asking % 2 else (1, 0):
                took = await timed(stacks[at].first_account.search(query, reader, path))
                times[at] += [took] * bool(asking)
    report(title, times)


async def by_clients(client, turns):
    async def send(shared):
        for turn in shared:
            await client.call("POST", "ingest", **turn)

    shared = iter(turns)
    await asyncio.gather(*(send(shared) for _ in range(CLIENTS)))


async def compare_accepts(title, stacks, send, numbered):
    times = [[], []]
    for number in range(ROUNDS):
        turns = [of_user(*each) for each in islice(numbered, BURST)]
        for at in (0, 1) if number % 2 else (1, 0):
            times[at].append(await timed(send(stacks[at].first_account, turns)) / BURST)
            await idle(stacks)
    report(title, times)


async def main(locomo):
    script = Script(locomo)
    async with AsyncExitStack() as exits:
        mock = await exits.enter_async_context(mock_model())
        old, new = stacks = await both_stacks(exits, mock_settings(mock))
        await new.first_account.share("/team")
        team, numbered = list(map(in_team, islice(script, STORED))), enumerate(script)
        users = [of_user(*each) for each in islice(numbered, STORED)]
        for at in range(0, STORED, 500):
            own, shared = users[at : at + 500], team[at : at + 500]
            await old.first_account.batch(shared + own)
            await new.first_account.batch([turn | {"group": True} for turn in shared] + own)
        await idle(stacks)
        for stack in stacks:
            await stack.pool.execute("VACUUM ANALYZE")

        asked = script.questions
        of_team = [(q.text, q.reader.lower(), f"/team/{q.conversation}") for q in asked]
        await compare_searches("Search, groups in shared scopes", stacks, of_team)
        of_users = [(q.text, f"user-{at % USERS}", "/app") for at, q in enumerate(asked)]
        await compare_searches(f"Search, one of {USERS} users in a scope", stacks, of_users)
        await compare_accepts(f"Accept, {CLIENTS} clients", stacks, by_clients, numbered)
        await compare_accepts("Accept, in a batch", stacks, lambda c, t: c.batch(t), numbered)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.beside_release", description=__doc__)
    parser.add_argument("locomo", type=Path, help="LoCoMo's JSON file")
    uvloop.run(main(parser.parse_args().locomo))
