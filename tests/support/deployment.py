"""One test's deployment: a database of its own, and services that run in the test's process."""

import asyncio
import secrets
from contextlib import AsyncExitStack, suppress

import aiohttp
from nats.js.errors import NotFoundError

from memhouse_deploy import process, rest
from memhouse_deploy.settings import SERVICES, Settings
from memhouse_jobs.kinds import Lane
from memhouse_jobs.queue import JOBS_DUE
from memhouse_jobs.runs import Priority
from memhouse_store.database import Store
from memhouse_workers.broker import Broker
from memhouse_workers.streams import ensure_stream, stream_name
from tests.support.client import Client
from tests.support.databases import Database
from tests.support.waiting import eventually

OPERATOR_KEY = "operator-" * 4
SIGNING_KEY = "signing-" * 4

CREATE_FAILING_TRIGGER = """
    CREATE OR REPLACE FUNCTION public.fault() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE 'injected on %', NEW; END $$;
    GRANT EXECUTE ON FUNCTION public.fault TO PUBLIC;
    CREATE TRIGGER fault BEFORE {event} ON {table} FOR EACH ROW WHEN ({when})
    EXECUTE FUNCTION public.fault()
"""


async def deployment_on(servers, model, stack, folder, database=None):
    """Make empty streams, and by default a new database. `stack` closes all that this opens."""
    if not database:
        database = await Database(servers).create()
        stack.push_async_callback(database.drop)
    broker = await Broker.connect(servers.nats_url)
    stack.push_async_callback(broker.close)
    settings = {
        "database_url": database.url,
        "nats_url": servers.nats_url,
        "signing_key": SIGNING_KEY,
        "operator_key": OPERATOR_KEY,
        "grpc_listen": "127.0.0.1:0",
        "drain_seconds": 3,
        "refresh_when_idle": False,  # but see `suites.REFRESH_WHEN_IDLE`
        "blob_dir": folder / "blobs",
        **model.settings,
    }
    deployment = Deployment(stack, settings, database.pool, broker)
    deployment.http = await stack.enter_async_context(aiohttp.ClientSession())
    deployment.service_pool = database.service_pool
    await _renew_used_streams(broker.jetstream)
    return deployment


async def _renew_used_streams(jetstream):
    """Most tests use few lanes, and making every stream again is a tenth of a short test."""
    states = {each.config.name: each.state for each in await jetstream.streams_info()}
    for lane in Lane:
        if state := states.get(stream_name(lane)):
            if not state.last_seq and state.consumer_count == len(Priority):
                continue
            await jetstream.delete_stream(stream_name(lane))
        await ensure_stream(jetstream, lane, replicas=1)


class Deployment:
    """The `site` fixture: starts services, creates Accounts, and queries the database directly."""

    def __init__(self, stack, settings, pool, broker):
        self.stack = stack
        self.settings = settings
        self.pool = pool  # a superuser's
        self.broker = broker
        self.addresses = {}
        self.url = None

    async def start(self, services=SERVICES, lanes=tuple(Lane), **settings):
        """Start a replica, and return an exit stack whose `aclose` stops it.

        Clients, and later replicas, reach each service at the first replica that ran it.
        """
        peers = {f"{name}_address": address for name, address in self.addresses.items()}
        chosen = Settings(**self.settings | peers | settings)
        replica = await self.stack.enter_async_context(AsyncExitStack())
        running = await replica.enter_async_context(process.running(chosen, services, lanes))
        self.addresses = running.addresses | self.addresses
        replica.channels = running.channels
        if "gateway" in services:
            listener = replica.enter_context(rest.bind("127.0.0.1:0"))
            await replica.enter_async_context(rest.serving(listener, running.channels, chosen))
            replica.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self.url = self.url or replica.url
        return replica

    @property
    def operator(self):
        """A client with the operator's key, which creates and imports Accounts."""
        return Client(self.http, self.url, OPERATOR_KEY)

    async def account(self, shared=("/team",), **fields):
        """Create an Account with the scope /team shared, and return a client with its keys."""
        name = secrets.token_hex(4)
        made = await self.operator.call("POST", "accounts", name=name, **fields)
        keys = made["api_key"], made["admin_key"]
        account = Client(self.http, self.url, *keys, made["account_id"], name)
        for scope_path in shared:
            await account.share(scope_path)
        return account

    def store(self, service):
        """Database access with one service's role, as that service has it."""
        return Store(self.service_pool, service, self.broker.signal)

    async def rows(self, query, *arguments):
        return [tuple(row) for row in await self.pool.fetch(query, *arguments)]

    async def value(self, query, *arguments):
        return await self.pool.fetchval(query, *arguments)

    async def count(self, rows, *arguments):
        """Count rows. `rows` is the SQL after FROM: a table, and perhaps a WHERE clause."""
        return await self.value(f"SELECT count(*) FROM {rows}", *arguments)

    async def model_calls(self, *roles):
        """How many calls the usage ledger has: in these roles, or else in all."""
        total = "SELECT coalesce(sum(calls), 0) FROM ledger.daily_usage"
        return await self.value(f"{total} WHERE role = ANY ($1) OR $1 = '{{}}'", roles)

    async def tables(self):
        """The qualified name of each of the product's tables."""
        found = await self.rows("""
            SELECT schemaname || '.' || tablename FROM pg_tables
            WHERE schemaname NOT IN ('pg_catalog', 'information_schema', 'public') ORDER BY 1
        """)
        return [name for (name,) in found]

    async def break_writes(self, table, when="true", event="INSERT"):
        """Make writes to a table fail, with an error that quotes the row as a real one may."""
        await self.pool.execute(CREATE_FAILING_TRIGGER.format(table=table, when=when, event=event))

    async def mend_writes(self):
        """Undo `break_writes`."""
        await self.pool.execute("DROP FUNCTION public.fault CASCADE")

    async def wipe_streams(self):
        """Delete every job stream, as if NATS had lost its disk."""
        for lane in Lane:
            with suppress(NotFoundError):
                await self.broker.jetstream.delete_stream(stream_name(lane))

    async def skip_delays(self):
        """End every backoff, refresh bucket, pause and open circuit now."""
        for statement in (
            "UPDATE ledger.circuits SET open_until = now() WHERE open_until > now()",
            "DELETE FROM ledger.pauses",
            """UPDATE ledger.outbox SET due_at = now() WHERE ctid = ANY (ARRAY(
                   SELECT ctid FROM ledger.outbox WHERE state = 'waiting' AND due_at > now()
                   FOR UPDATE SKIP LOCKED))""",
        ):
            await self.pool.execute(statement)
        self.broker.signal(JOBS_DUE)

    async def settle(self, lane=None):
        """Wait until a lane, or every lane, has no job left. Delayed jobs are made due."""
        lanes = {None: None, "ingest": ["parse", "ingest"]}.get(lane, [lane])

        async def done():
            await self.skip_delays()
            await asyncio.sleep(0.02)
            return not await self.count(
                "ledger.outbox WHERE lane = ANY (coalesce($1, ARRAY[lane]))", lanes
            )

        await eventually(done)
