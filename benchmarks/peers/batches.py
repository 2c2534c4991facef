"""Batches of 500 by gRPC, and pgbench running the same statements on the same kind of stack."""

import asyncio
import re
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.measures import idle
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_deploy.embedded.postgres import programs
from memhouse_ingest.accept_messages import INSERT_MESSAGES
from memhouse_jobs.queue import ENQUEUE
from memhouse_rpc.channels import Channels
from memhouse_store.database import BEGIN, SHARE_ERASURE_LOCK
from memhouse_store.unit_of_work import APPEND_AUDIT
from tests.support.commands import run

SIZE = 500
BATCHES = 200
CLIENTS = 4  # so that some batches are being read while others commit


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


async def by_pgbench(system, script):
    """It makes only the ids: it finds no Peer or session, joins no refresh, hashes no text."""
    await system.remember(next(script))
    await idle(system)
    first = await system.database.fetchrow("SELECT * FROM ingest.messages")
    detail = await system.database.fetchval(
        "SELECT detail::text FROM ledger.audit_entries WHERE action = 'message.accepted'"
    )
    same_in_every_row = {
        **{name: value for name, value in first.items() if name not in ("id", "content")},
        "scope_ids": first["scope_id"],
        "salt": f"\\x{first['salt'].hex()}",
        "positions": 1,
        "actors": f"key:{first['id']}",
        "actions": "message.accepted",
        "details": detail,
        "feeds": "sources",
    }
    columns = {
        name: [None if v is None else str(v)] * SIZE for name, v in same_in_every_row.items()
    }
    template = {"kinds": "extraction", "lanes": "ingest", "priorities": "live", "delays": "0"}
    template |= {
        "plans": "current-v1",
        "concurrency_keys": None,
        "arguments": None,
        "traceparents": None,
    }
    template["rerun_kinds"] = "refresh"
    columns |= {name: [value] for name, value in template.items()}
    columns["scopes"] = [str(first["scope_id"])]
    columns["utc_offset"] = ["0"] * SIZE
    columns["content"] = [said.text for said in islice(script, SIZE)]
    literal = "SELECT $1::text[]::text"
    variables = [f"-D{n}={await system.database.fetchval(literal, c)}" for n, c in columns.items()]
    begin = BEGIN.format(mode="", service="ingest", account=first["account_id"])
    statements = [
        f"SELECT array_agg(uuidv7()) AS id FROM generate_series(1, {SIZE}) \\gset",
        begin + SHARE_ERASURE_LOCK,
        *(
            re.sub(r":(ids|resource_ids)\b", ":id", each.sql) + ";"
            for each in (INSERT_MESSAGES, ENQUEUE, APPEND_AUDIT)
        ),
        "COMMIT;",
    ]
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "accept.sql").write_text("\n".join(statements))
        ended = await run(
            await programs() / "pgbench",
            *("--no-vacuum", "--protocol=prepared", f"--file={file}", *variables),
            *(f"--client={CLIENTS}", f"--transactions={BATCHES // CLIENTS}"),
            system.client_file["database_url"],
        )
    assert ended.code == 0, ended.err
    return SIZE * float(re.search(r"tps = ([\d.]+)", ended.out)[1])
