"""Batches of 500 by gRPC, and pgbench running the same statements on the same kind of stack."""

import asyncio
import re
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.measures import idle
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_deploy.embedded.postgres import programs
from memhouse_ingest.accept import ADD_MESSAGES
from memhouse_rpc.channels import Channels
from memhouse_store.database import BEGIN, SHARE_ERASURE_LOCK
from memhouse_store.runs import ENQUEUE
from memhouse_store.unit_of_work import APPEND_AUDIT
from tests.support.commands import run

SIZE = 500
BATCHES = 40
CLIENTS = 2  # so that one batch is being read while another commits


async def by_grpc(system, script):
    requests = iter(
        [
            pb.IngestBatchRequest(messages=[system.fields(said) for said in islice(script, SIZE)])
            for _ in range(BATCHES)
        ]
    )
    channels = Channels(system.client_file["grpc"])

    async def client():
        for request in requests:
            await channels.call(request, pb.IngestBatchResponse, system.key)

    began = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    rate = SIZE * BATCHES / (time.perf_counter() - began)
    await channels.close()
    return rate


async def by_pgbench(system, script):
    """It makes only the ids. It looks up no Peer or session, and hashes nothing."""
    await system.remember(next(script))
    await idle(system)
    first = await system.database.fetchrow("SELECT * FROM ingest.messages")
    detail = await system.database.fetchval(
        "SELECT detail::text FROM ledger.audit_entries WHERE action = 'message.accepted'"
    )
    alike = {
        **{name: value for name, value in first.items() if name not in ("id", "content")},
        "scope_ids": first["scope_id"],
        "salt": f"\\x{first['salt'].hex()}",
        "kinds": "extraction",
        "lanes": "ingest",
        "priorities": "live",
        "plans": "current-v1",
        "delays": "0",
        **dict.fromkeys(("turnstiles", "arguments", "traceparents")),
        "actors": f"key:{first['id']}",
        "actions": "message.accepted",
        "details": detail,
    }
    columns = {name: [value and str(value)] * SIZE for name, value in alike.items()}
    columns["utc_offset"] = ["0"] * SIZE
    columns["content"] = [said.text for said in islice(script, SIZE)]
    literal = "SELECT $1::text[]::text"
    variables = [f"-D{n}={await system.database.fetchval(literal, c)}" for n, c in columns.items()]
    begin = BEGIN.format(mode="", service="ingest", account=first["account_id"])
    statements = [
        f"SELECT array_agg(uuidv7()) AS id FROM generate_series(1, {SIZE}) \\gset",
        begin + SHARE_ERASURE_LOCK,
        *(
            re.sub(r":(ids|resource_ids)\b", ":id", each.text) + ";"
            for each in (ADD_MESSAGES.statement, ENQUEUE, APPEND_AUDIT)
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
