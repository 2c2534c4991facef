"""Batches of 500 by gRPC, and pgbench calling the same routine on the same kind of stack."""

import asyncio
import re
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

from benchmarks.peers.measures import idle
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_deploy.embedded.postgres import programs
from memhouse_ingest.message_rows import MessageRows, Submission
from memhouse_ingest.turn_context import read_context
from memhouse_ingest.turns import parse_turns
from memhouse_jobs.runs import MaintenancePlan, Priority
from memhouse_rpc.caller import ROLES, Allow, Caller
from memhouse_rpc.channels import Channels
from memhouse_store.database import Store
from memhouse_store.pool import open_pool
from tests.support.commands import run

SIZE = 500
BATCHES = 200
CLIENTS = 4  # so that some batches are being read while others commit

# The ids in the stored arguments begin with this, and each transaction gives them a new beginning.
ID_PREFIX = "ffffffff-ffff-7fff-bfff-"
CREATE_ARGUMENTS = """
    CREATE TABLE accept_arguments (
        account uuid, wanted jsonb, expected text, directory jsonb, scopes jsonb,
        messages text STORAGE EXTERNAL, runs text STORAGE EXTERNAL, audit text STORAGE EXTERNAL)
"""
ACCEPT = f"""
    SELECT left(uuidv7()::text, {len(ID_PREFIX)}) AS prefix \\gset
    SELECT FROM accept_arguments, routines.accept_messages(
        'ingest', account, wanted, expected, directory, scopes,
        replace(messages, '{ID_PREFIX}', :prefix)::json, now(),
        replace(runs, '{ID_PREFIX.replace("-", "")}', replace(:prefix, '-', ''))::jsonb,
        replace(audit, '{ID_PREFIX}', :prefix)::json, NULL);
"""


async def by_grpc(system, script):
    def batch(client):
        turns = (replace(t, session=f"{client}-{t.session}") for t in islice(script, SIZE))
        return pb.IngestBatchRequest(messages=map(system.fields, turns))

    batches = [[batch(client) for _ in range(BATCHES // CLIENTS)] for client in range(CLIENTS)]
    channels = Channels(system.client_file["grpc"])

    async def client(requests):
        for request in requests:
            await channels.call(request, pb.IngestBatchResponse, system.key)

    began = time.perf_counter()
    await asyncio.gather(*map(client, batches))
    rate = SIZE * BATCHES / (time.perf_counter() - began)
    await channels.close()
    return rate


async def store_arguments(system, script):
    """Those of one batch, whose Peers and sessions exist."""
    request = pb.IngestBatchRequest(messages=map(system.fields, islice(script, SIZE)))
    channels = Channels(system.client_file["grpc"])
    await channels.call(request, pb.IngestBatchResponse, system.key)
    await channels.close()
    account_id = await system.database.fetchval("SELECT account_id FROM ingest.messages LIMIT 1")
    caller = Caller(f"key:{account_id}", account_id, (Allow("/", ROLES["member"]),))
    turns = [
        turn._replace(id=UUID(f"{ID_PREFIX}{at:012x}"))
        for at, turn in enumerate(parse_turns(request.messages, caller, may_differ=False))
    ]
    store = Store(await open_pool(system.client_file["database_url"], 1), "ingest", print)
    context = await read_context(store, account_id, turns)
    await store.pool.close()
    submission = Submission(caller.actor, turns, Priority.LIVE, MaintenancePlan.CURRENT, None)
    arguments = MessageRows(account_id, [(submission, turns)], context, store.clock()).arguments()
    del arguments["accepted_at"]
    await system.database.execute(CREATE_ARGUMENTS)
    await system.database.copy_records_to_table(
        "accept_arguments", records=[(account_id, *arguments.values())]
    )


async def by_pgbench(system, script):
    """It sends only a prefix for the ids: it validates, routes, hashes and encodes nothing."""
    await store_arguments(system, script)
    await idle(system)
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "accept.sql").write_text(ACCEPT)
        ended = await run(
            await programs() / "pgbench",
            *("--no-vacuum", "--protocol=prepared", f"--file={file}"),
            *(f"--client={CLIENTS}", f"--transactions={BATCHES // CLIENTS}"),
            system.client_file["database_url"],
        )
    assert ended.code == 0, ended.err
    return SIZE * float(re.search(r"tps = ([\d.]+)", ended.out)[1])
