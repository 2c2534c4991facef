"""The CPU that a message costs when each user has a scope, and when all share one.

    python -m benchmarks.many_scopes LOCOMO_FILE [USERS [ROUNDS]]

Every user has a private session, and sends two or three messages, in turn with the others. The CPU
is that of all of the stack's processes, until the last fact has its vector. It includes what they
use while idle, and not the mock model's. The layouts take turns, and the ratio is the median of the
rounds, since the hourly schedule may add its own work to one.
"""

import asyncio
import sys
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.peers.measures import idle, send
from benchmarks.peers.systems import Memhouse, mock_model
from benchmarks.script import Script
from benchmarks.stack import cpu_seconds

USERS = 300
ROUNDS = 3
TRICKLE_MESSAGES_A_SECOND = 5
TRICKLE_SHARE = 10  # the trickle has one user for this many of the backlog's
LAYOUTS = {"one scope": "/{load}", "a scope each": "/{load}-users/{user}"}


class PrivateSessions(Memhouse):
    @staticmethod
    def fields(said):
        return said


def messages(script, layout, load, users):
    senders = [*range(users), *range(users), *range(0, users, 2)]
    for number, said in zip(senders, islice(script, len(senders)), strict=True):
        user = f"{load}-{number}"
        yield {
            "scope_path": LAYOUTS[layout].format(load=load, user=user),
            "session_id": "chat",
            "peer_key": user,
            "peer_name": said.speaker,
            "content": said.text,
        }


async def trickle(system, turns):
    async with asyncio.TaskGroup() as tasks:
        for turn in turns:
            tasks.create_task(system.accept(turn))
            await asyncio.sleep(1 / TRICKLE_MESSAGES_A_SECOND)


async def cpu_a_message(system, load, turns):
    """In milliseconds, by program."""
    facts, before = await system.count(system.FACTS), cpu_seconds(system.pid)
    await load(system, iter(turns))
    await idle(system)
    used = cpu_seconds(system.pid) - before
    assert await system.count(system.FACTS) == facts + len(turns)
    return {name: seconds * 1000 / len(turns) for name, seconds in used.items()}


async def ratio(system, script, name, load, users):
    totals = []
    for number, layout in enumerate(LAYOUTS):
        turns = list(messages(script, layout, f"{name}-{number}", users))
        used = await cpu_a_message(system, load, turns)
        totals.append(sum(used.values()))
        parts = ", ".join(f"{program} {ms:.1f}" for program, ms in used.items())
        print(f"{name}, {layout}: {totals[-1]:.1f} ms a message ({parts})", flush=True)
    return totals[1] / totals[0]


async def main(path, users=USERS, rounds=ROUNDS):
    script = Script(Path(path))
    loads = {"backlog": (send, int(users)), "trickle": (trickle, int(users) // TRICKLE_SHARE)}
    async with mock_model() as mock, PrivateSessions.started(mock) as system:
        for number, layout in enumerate(LAYOUTS):
            await cpu_a_message(system, send, list(messages(script, layout, f"warm{number}", 20)))
        for name, load in loads.items():
            ratios = [await ratio(system, script, f"{name}{n}", *load) for n in range(int(rounds))]
            print(f"{name}: a scope each takes {median(ratios):.2f} times the CPU", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
