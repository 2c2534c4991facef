"""Search and context times, today and in the latest release: on one chat, and on 100,000 items."""

import asyncio
import statistics
from argparse import ArgumentParser
from contextlib import AsyncExitStack
from itertools import islice
from pathlib import Path

import uvloop

from benchmarks import beam
from benchmarks.beside_release import both_stacks, idle, in_team, report, timed
from benchmarks.peers.systems import mock_model, mock_settings
from benchmarks.script import Script

BATCH = 1000
QUESTIONS = 150


async def compare_reads(title, stacks, queries, reader, askings):
    """The stacks take turns, and each goes first equally often. The first asking is not timed."""
    await idle(stacks)
    for stack in stacks:
        await stack.pool.execute("VACUUM ANALYZE")
    times = {name: [[], []] for name in ("search", "context", "with a query")}
    for asking in range(askings):
        for query in queries:
            for name, route, fields, turns in (
                ("search", "search", {"query": query}, (0, 1)),
                ("context", "context", {}, (0, 1)),
                ("with a query", "context", {"query": query}, (1,)),
            ):
                for at in turns[:: 1 if asking % 2 else -1]:
                    took = await timed(
                        stacks[at].first_account.call("POST", route, **reader, **fields)
                    )
                    times[name][at] += [took] * bool(asking)
    report(f"{title}, search", times["search"])
    report(f"{title}, context", times["context"])
    print(f"{title}, context with a query: {statistics.median(times['with a query'][1]):.2f} ms")


async def one_chat(chat):
    """With the local models. The release has no `with_peer_key`."""
    async with AsyncExitStack() as exits:
        old, new = stacks = await both_stacks(exits, {})
        turns = list(chat.turns.values())
        await old.first_account.batch([{k: t[k] for k in t if k != "with_peer_key"} for t in turns])
        await new.first_account.batch(turns)
        reader = {"peer_key": chat.reader, "scope_path": chat.scope}
        await compare_reads("One chat", stacks, [q.text for q in chat.questions], reader, 11)


async def many_items(script, size):
    """LoCoMo's turns, repeated in one scope that one reader sees whole, with a mock model."""
    async with AsyncExitStack() as exits:
        mock = await exits.enter_async_context(mock_model())
        old, new = stacks = await both_stacks(exits, mock_settings(mock))
        reader, numbered = {"peer_key": "reader", "scope_path": "/app"}, enumerate(script)
        while await new.count("ingest.messages") < size / 2:  # each gives one statement
            turns = [
                in_team(said) | reader | {"session_id": f"s{number // 20}"}
                for number, said in islice(numbered, BATCH)
            ]
            await asyncio.gather(old.first_account.batch(turns), new.first_account.batch(turns))
        queries = [question.text for question in script.questions[:QUESTIONS]]
        await compare_reads(f"{size:,} items", stacks, queries, reader, 3)
        await filtered(new, queries, reader)


async def filtered(stack, queries, reader):
    """Tag one message in a hundred. A search by that tag must find each by its own words."""
    tagged = await stack.rows("""
        UPDATE ingest.messages SET tags = '["rare"]' WHERE hashtext(id::text) % 100 = 0
        RETURNING id::text, content""")
    asked, times, hits = reader | {"filter": {"tags": ["rare"]}, "types": ["message"]}, [], []
    for query in queries:
        times.append(await timed(stack.first_account.call("POST", "search", **asked, query=query)))
    for message_id, content in tagged[:QUESTIONS]:
        found = await stack.first_account.call("POST", "search", **asked, query=content)
        hits.append(message_id in [each["id"] for each in found["candidates"]])
    median = statistics.median(times)
    print(f"With a filter that leaves 1%: {median:.2f} ms, {sum(hits)} of {len(hits)} found")


async def main(arguments):
    await one_chat(beam.read(arguments.beam)[0])
    if arguments.items:
        await many_items(Script(arguments.locomo), arguments.items)


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m benchmarks.reads_beside_release", description=__doc__)
    parser.add_argument("locomo", type=Path, help="LoCoMo's JSON file")
    parser.add_argument("beam", type=Path, help="BEAM's JSON file")
    parser.add_argument("--items", type=int, default=100_000)
    uvloop.run(main(parser.parse_args()))
