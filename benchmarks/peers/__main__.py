"""memhouse, Hindsight and Mem0, one after another: the median of three runs.

The part `release` gives the latest release the same backlog.
"""

import statistics
import sys
from argparse import ArgumentParser
from collections import defaultdict
from itertools import product
from pathlib import Path

import uvloop

from benchmarks.peers import batches
from benchmarks.peers.measures import measured, measured_backlog, measured_with_slow_model
from benchmarks.peers.systems import Hindsight, LatestRelease, Mem0, Memhouse, mock_model
from benchmarks.script import Script

SYSTEMS = {kind.__name__.lower(): kind for kind in (Memhouse, Hindsight, Mem0)}
# Each with the function that picks the best peer.
MEASURES = {
    "accepted": ("Accepted a second by REST, 32 clients", max),
    "facts": ("Messages a second to a stored fact with its vector", max),
    "lone": ("One message until a search finds its fact, ms", min),
    "vector": ("One message until its fact has a vector, ms", min),
    "search": ("Search median, ms", min),
    "search_p50": ("Search beside a steady ingest, median, ms", min),
    "search_p95": ("Search beside a steady ingest, 95th percentile, ms", min),
    "search_p99": ("Search beside a steady ingest, 99th percentile, ms", min),
    "storage": ("Tables and indexes for each message, kB", min),
    "wal": ("Write-ahead log for each message, kB", min),
    "memory": ("Most memory under load, MiB", min),
    "slow_facts": ("With a slow model, messages a second to a fact with its vector", max),
    "slow_lone": ("With a slow model, one message until a search finds its fact, ms", min),
    "batches": ("Accepted a second in batches of 500", max),
}


async def with_instant_model(mock, options):
    for name in options.only:
        async with SYSTEMS[name].started(mock) as system:
            yield name, await measured(system, Script(options.locomo), options.messages)


async def with_slow_model(mock, options):
    slow, messages = mock.replace("/v1", "/slow/v1"), options.messages // 5
    for name in options.only:
        async with SYSTEMS[name].started(slow) as system:
            before = await verified_claims(system, slow)
            yield name, await measured_with_slow_model(system, Script(options.locomo), messages)
            verified = await verified_claims(system, slow) - before
            assert name != "memhouse" or verified >= messages, "Facts skipped the verifier."


async def verified_claims(system, mock):
    async with system.http.get(f"{mock}/counts") as response:
        return (await response.json())["verified_claims"]


async def in_batches(mock, options):
    if "memhouse" in options.only:
        for name, way in (("memhouse", batches.by_grpc), ("pgbench", batches.by_pgbench)):
            async with Memhouse.started(mock) as system:
                yield name, {"batches": await way(system, Script(options.locomo))}


async def on_latest_release(mock, options):
    if "memhouse" in options.only:
        async with LatestRelease.started(mock) as system:
            figures = await measured_backlog(system, Script(options.locomo), options.messages)
            del figures["memory"]  # the others' includes a burst of requests
            yield "release", figures


PARTS = {
    "instant": with_instant_model,
    "release": on_latest_release,
    "slow": with_slow_model,
    "batches": in_batches,
}


async def main(options):
    found = defaultdict(lambda: defaultdict(list))
    async with mock_model() as mock:
        for run, part in product(range(options.runs), options.parts):
            async for name, figures in PARTS[part](mock, options):
                print(f"Run {run + 1}, {name}:", {k: round(v, 1) for k, v in figures.items()})
                for measure, figure in figures.items():
                    found[measure][name].append(figure)
    for measure, (title, best) in MEASURES.items():
        if measure not in found:
            continue
        medians = {name: statistics.median(runs) for name, runs in found[measure].items()}
        line = ", ".join(f"{name} {median:,.1f}" for name, median in medians.items())
        ours, released = medians.pop("memhouse", None), medians.pop("release", None)
        if ours and released:
            line += f"; {ours / released:.2f} times the release's"
        if ours and medians:
            line += f"; {ours / best(medians.values()):.2f} times the best other's"
        print(f"{title}: {line}")


parser = ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
parser.add_argument("locomo", type=Path, help="LoCoMo's JSON file")
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--messages", type=int, default=3000, help="in the backlog")
parser.add_argument("--only", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
sys.stdout.reconfigure(line_buffering=True)
uvloop.run(main(parser.parse_args()))
