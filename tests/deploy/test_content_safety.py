"""Marker text goes in everywhere, and comes out only where content belongs."""

from functools import partial

import asyncpg
import nats
from aiohttp import web

from memhouse_workers.broker import Broker
from tests.support.client import refusal, turn
from tests.support.commands import client_file, up
from tests.support.deployment import Deployment
from tests.support.model import completion, error
from tests.support.telemetry import Observer

MARKER = "Quillfeather"
TEXT = f"I own a boat called {MARKER}."
EVERYWHERE = {
    "peer": f"{MARKER}-key",
    "peer_name": MARKER,
    "session_id": MARKER,
    "scope_path": f"/{MARKER}",
}
HOLD_CONTENT = {
    "document.chunks",
    "document.connector_files",
    "document.connectors",
    "governance.knowledge",
    "ingest.documents",
    "ingest.messages",
    "ingest.peers",
    "ingest.scopes",
    "ingest.sessions",
    "ingest.versions",
    "projection.keyword_segments",
    "projection.mentions",
}


async def provoke(site, client, model):
    """Return every status and error that the marker's journeys give."""
    model.claims(TEXT, f"{MARKER} owns a boat called {MARKER}.")
    model.on_embed = lambda body: error(500, MARKER) if len(model.embeddings) < 3 else None
    answers = []
    for replies in (
        [error(401, MARKER)],
        [error(400, MARKER) for _ in range(9)],
        [error(503, MARKER), web.Response(text=MARKER), completion(MARKER)],
        [completion(None, refusal=MARKER) for _ in range(3)],
        [lambda answer: completion(answer.replace('"fact"', f'"{MARKER}"'))] * 9,
    ):
        model.replies(*replies)
        message_id = await client.say(TEXT, **EVERYWHERE)
        await site.settle()
        answers.append(await client.status(message_id, EVERYWHERE["peer"]) | {"knowledge": []})
    await site.break_writes("governance.knowledge")
    message_id = await client.say(TEXT, **EVERYWHERE, request_id=MARKER)
    await site.settle()
    await site.mend_writes()
    await site.break_writes("ingest.messages")
    for call in (
        client.say(TEXT, **EVERYWHERE),
        client.say("Other", **EVERYWHERE, request_id=MARKER),
        client.status(MARKER),
        client.call("GET", MARKER),
        client.call("POST", "ingest", **{MARKER: 1}),
        client.call("GET", "knowledge", scope_path="/", page_token=MARKER),
        *(
            client.batch([turn(TEXT, **{field: MARKER})])
            for field in ("role", "occurred_at", "scope_path")
        ),
    ):
        answers.append(await refusal(call))
    assert await client.search(MARKER, EVERYWHERE["peer"], EVERYWHERE["scope_path"])
    return [
        *answers,
        await client.status(message_id, EVERYWHERE["peer"]),
        await client.admin.call("GET", "operations/failed-runs"),
    ]


async def provoke_documents(site, client, folder):
    folder.mkdir()
    (folder / f"{MARKER}.md").write_text(f"# {MARKER}\n\nAbout {MARKER}.")
    (folder / f"{MARKER}.pdf").write_text(f"%PDF-1.4 {MARKER}")
    (folder / f"{MARKER}.json").write_text(f'{{"{MARKER}": {MARKER}')
    connect = partial(client.admin.call, "POST", "connectors", scope_path=f"/{MARKER}")
    await connect(name=MARKER, kind="folder", location=str(folder))
    await connect(name=f"{MARKER}-2", kind="folder", location=str(folder / MARKER))
    await site.settle()
    await site.break_writes("document.connector_files")
    await client.admin.call("POST", f"connectors/{MARKER}/sync")
    await site.settle()
    await site.mend_writes()
    await site.break_writes("ingest.versions")
    refusals = [
        await refusal(call)
        for call in (
            client.upload(MARKER, MARKER, key=MARKER),
            client.upload(MARKER, MARKER, **{MARKER: MARKER}),
            client.request("POST", "documents", data=MARKER),
            client.call("DELETE", f"documents/{MARKER}"),
            connect(name="other", kind="folder", location=f"/{MARKER}"),
            connect(
                name="other", kind="s3", location="/", access_key_ref=MARKER, secret_key_ref=MARKER
            ),
        )
    ]
    await site.mend_writes()
    return refusals


async def provoke_ways_in(client):
    """An MCP error goes back to its caller alone, so only the log is of interest."""
    headers = {"Authorization": f"Bearer {client.key}", "Accept": "application/json"}
    for body in (
        MARKER,
        {"method": MARKER},
        {"method": f"notifications/{MARKER}", "params": MARKER},
        {"id": MARKER, "method": MARKER},
        {"id": 1, "method": "tools/call", "params": {"name": MARKER}},
        {"id": 1, "method": "tools/call", "params": {"name": "ingest", "arguments": MARKER}},
        {"id": 1, "method": "tools/call", "params": {"name": "search", "arguments": {MARKER: 1}}},
    ):
        sent = {"jsonrpc": "2.0"} | body if isinstance(body, dict) else body
        async with client.http.post(f"{client.url}/mcp", json=sent, headers=headers) as answer:
            assert answer.status < 500
    odd = dict.fromkeys(("traceparent", "tracestate", "baggage", "User-Agent"), f"a={MARKER}")
    for verb, path in (
        ("GET", f"console/{MARKER}"),
        ("GET", f"console/static/{MARKER}"),
        ("PUT", "mcp"),
    ):
        (await client.http.request(verb, f"{client.url}/{path}?{MARKER}", headers=odd)).close()
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    sign_in = f"{client.url}/console/sign-in?next={MARKER}"
    async with client.http.post(sign_in, data=f"--b\r\n{MARKER}\0", headers=headers) as answer:
        assert answer.status == 400


async def test_the_marker_is_in_no_log_span_metric_error_audit_entry_or_job(tmp_path, model):
    async with (
        Observer() as observer,
        up(tmp_path, **model.settings, **observer.settings, allowed_folders=tmp_path) as (
            _,
            client,
        ),
    ):
        found, published = client_file(tmp_path), []

        async def overhear(message):
            published.append((message.subject, message.headers, message.data))

        async with (
            asyncpg.create_pool(found["database_url"], min_size=1) as pool,
            await nats.connect(found["nats_url"]) as listener,
        ):
            await listener.subscribe(">", cb=overhear)
            site = Deployment(None, {}, pool, Broker(listener))
            await pool.execute("""
                CREATE TABLE public.jobs_seen AS TABLE ledger.outbox WITH NO DATA;
                CREATE FUNCTION public.note_job() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
                AS 'BEGIN INSERT INTO public.jobs_seen SELECT NEW.*; RETURN NEW; END';
                CREATE TRIGGER note BEFORE INSERT OR UPDATE ON ledger.outbox
                FOR EACH ROW EXECUTE FUNCTION public.note_job()
            """)
            answers = await provoke_documents(site, client, tmp_path / MARKER)
            answers += await provoke(site, client, model)
            await provoke_ways_in(client)
            scraped = await observer.scrape(client.http)
            holding = {
                table
                for table in [*await site.tables(), "public.jobs_seen"]
                if await site.count(f"{table} t WHERE t::text ILIKE '%{MARKER[:-2]}%'")
            }

    log = (tmp_path / "up.log").read_text()
    assert holding == HOLD_CONTENT
    assert "P0001" in log  # the database's error was logged, by its code
    assert any(subject.startswith("memhouse.jobs") for subject, *_ in published)
    assert {"POST /mcp", "run document", "model embedder"} <= {span.name for span in observer.spans}
    assert 'error_class="internal_error"' in scraped
    nats_log = (tmp_path / "data" / "nats.log").read_text()
    for place in (log, observer.exported, scraped, answers, published, nats_log):
        assert MARKER.lower() not in str(place).lower()
