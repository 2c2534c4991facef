"""Signatures, retries, failures and what an admin can do about them."""

import ssl
from uuid import UUID, uuid4

import asyncpg
import pytest
import trustme
from prometheus_client import REGISTRY
from standardwebhooks import WebhookVerificationError

from memhouse import AsyncClient
from memhouse_admin.operations import gauges
from memhouse_admin.operations.pruning import prune
from memhouse_admin.webhooks import deliveries, delivery_job, retry_policy, sender
from memhouse_admin.webhooks.webhook_service import MAX_WEBHOOKS
from memhouse_cli.commands.admin.webhook_warnings import webhook_warnings
from memhouse_store.sql import Query
from memhouse_store.webhook_events import EventType, WebhookEvent
from tests.support.archives import unpacked
from tests.support.client import refusal
from tests.support.receiver import payloads
from tests.support.waiting import eventually


async def emit(site, account, count=1):
    async with site.store("governance").unit_of_work(UUID(account.id)) as uow:
        for _ in range(count):
            uow.emit(WebhookEvent(EventType.FACT_STORED, {"knowledge_id": uuid4()}))
        await uow.commit()


async def skip_waits(site, receiver):
    """Make the webhook's retries due, and end its backoff."""
    for change in (
        "admin.webhook_deliveries SET next_attempt_at = now() "
        "WHERE webhook_id = $1 AND status = 'retrying'",
        "admin.webhooks SET backoff_until = now() WHERE id = $1 AND backoff_until IS NOT NULL",
        "ledger.outbox SET due_at = now() WHERE run_id = $1 AND state = 'waiting'",
    ):
        await site.pool.execute(f"UPDATE {change}", receiver.id)
    await site.skip_delays()


async def seconds_until_next_job(site, receiver):
    due = "SELECT extract(epoch FROM due_at - now()) FROM ledger.outbox WHERE run_id = $1"
    return await site.value(due, receiver.id)


async def test_a_retry_has_the_same_id_and_body_and_others_do_not_wait_for_it(
    site, account, receiver
):
    await receiver.call("PATCH", paused=True)
    await emit(site, account)
    (waiting,) = await receiver.deliveries()
    receiver.refused_ids.add(waiting["id"])
    await site.pool.execute("UPDATE admin.webhook_deliveries SET failures = 1")
    await receiver.call("PATCH", paused=False)

    webhook = await receiver.shows(retrying_count=1)
    assert (webhook["last_error_class"], webhook["last_status_code"]) == ("server_error", 500)
    assert 240 < await seconds_until_next_job(site, receiver) <= 330
    await emit(site, account)
    await receiver.shows(pending_count=0, retrying_count=1, failing_since=None)

    receiver.refused_ids.clear()
    await skip_waits(site, receiver)
    await receiver.events()
    first, _, again = receiver.requests
    assert (first.id, first.body) == (again.id, again.body)
    assert (again.id, again.body.decode()) == (waiting["id"], waiting["payload"])
    assert [d["attempt_count"] for d in await receiver.deliveries(status="delivered")] == [1, 2]


async def test_deliveries_are_given_up_shown_and_retried(site, account, receiver, monkeypatch):
    monkeypatch.setattr(retry_policy, "SCHEDULE", [each * 0 for each in retry_policy.SCHEDULE])
    monkeypatch.setattr(deliveries, "RETRY_BATCH_SIZE", 2)
    receiver.status = 401
    await emit(site, account, 3)

    webhook = await receiver.shows(failed_count=3)
    failed = await receiver.deliveries(status="failed")
    assert {(d["attempt_count"], d["last_error_class"], d["last_status_code"]) for d in failed} == {
        (10, "client_error", 401)
    }
    assert "Zanzibar" not in f"{webhook}{failed}"
    failing, given_up = webhook_warnings([webhook])
    assert ("client_error (HTTP 401)" in failing, "given up: 3" in given_up) == (True, True)
    await gauges.report(site.store("admin"))
    assert REGISTRY.get_sample_value("memhouse_webhooks", {"state": "failing"}) == 1

    receiver.status = 204
    async with AsyncClient(account.url, account.admin_key) as client:
        assert await client.retry_webhook_deliveries(receiver.id, []) == 0
        assert await client.retry_webhook_deliveries(receiver.id) == 3
        await receiver.shows(pending_count=0, failed_count=0, failing_since=None)
        assert await client.retry_webhook_deliveries(receiver.id, [failed[0]["id"]]) == 1
        await receiver.shows(pending_count=0)
        listed = [each async for each in client.webhook_deliveries(receiver.id)]
    assert [(d.status, d.attempt_count) for d in listed] == [("delivered", n) for n in (12, 11, 11)]
    assert (await refusal(receiver.call("POST", "retry", delivery_ids=[account.id]))).status == 404


async def test_retry_after_holds_the_whole_endpoint_and_one_request_probes_it(
    site, account, receiver
):
    receiver.status, receiver.headers = 429, {"Retry-After": "600"}
    await emit(site, account, 50)
    await receiver.shows(last_error_class="rate_limited")
    await emit(site, account)

    assert 540 < await seconds_until_next_job(site, receiver) <= 600
    assert (sent := len(receiver.requests)) <= sender.MAX_CONCURRENT_REQUESTS
    receiver.status = 503
    await skip_waits(site, receiver)
    await receiver.shows(last_error_class="server_error")
    assert len(receiver.requests) == sent + 1

    receiver.status = 200
    await skip_waits(site, receiver)
    await receiver.shows(pending_count=0, retrying_count=0)
    assert len({each.id for each in receiver.requests}) == 51


async def test_410_disables_and_nothing_is_lost_until_it_is_resumed(site, account, receiver):
    receiver.status = 410
    await emit(site, account)
    webhook = await receiver.shows(state="disabled")
    await emit(site, account)

    assert "disabled: gone (HTTP 410)" in next(webhook_warnings([webhook]))
    assert await seconds_until_next_job(site, receiver) is None
    assert await site.count("ledger.audit_entries WHERE action = 'webhook.disabled'") == 1
    receiver.status = 200
    await receiver.call("PATCH", paused=False)
    await skip_waits(site, receiver)
    assert len(await receiver.events()) == 3


async def test_a_hanging_endpoint_holds_up_no_other(site, account, receiver, new_receiver):
    other = await (await new_receiver()).subscribe(account)
    receiver.open.clear()

    await emit(site, account, 300)
    await account.remember("Lock the shed.", "orla")

    assert len(await other.events()) == 301
    assert len(receiver.requests) <= sender.MAX_CONCURRENT_REQUESTS + 1
    assert await site.count("ledger.outbox WHERE run_id = $1", receiver.id) == 1
    page = await other.call("GET", "deliveries", page_size=300)
    rest = await other.deliveries(page_token=page["next_page_token"])
    assert [d["id"] for d in page["deliveries"] + rest] == sorted(r.id for r in other.requests)[
        ::-1
    ]


async def test_a_batch_reads_no_more_of_a_backlog_than_it_sends(site, account, receiver):
    await receiver.call("PATCH", paused=True)
    await site.pool.execute("ANALYZE admin.webhook_deliveries")  # which the backlog makes stale
    await emit(site, account, 3000)
    read = """SELECT pg_stat_get_xact_tuples_returned(oid) FROM pg_class
              WHERE relname LIKE 'webhook_deliveries%'"""

    store = site.store("admin")
    async with store.unit_of_work(UUID(account.id), generic_plans=True) as uow:
        before = sum(await uow.rows(Query(int, read)))
        endpoint = await uow.one(delivery_job.SELECT_ENDPOINT, id=UUID(receiver.id))
        due = await delivery_job._due_batch(uow, endpoint._replace(state="active"))
        nothing = dict.fromkeys(("error_classes", "status_codes", "delays"), [None] * len(due))
        await uow.execute(delivery_job.RECORD_ATTEMPTS, ids=[d.id for d in due], **nothing)
        await uow.execute(delivery_job.SELECT_NEXT_DELAY, id=endpoint.id)
        after = sum(await uow.rows(Query(int, read)))

    assert len(due) == delivery_job.BATCH_SIZE <= after - before <= 4 * len(due)


async def test_an_account_without_webhooks_makes_no_call_and_no_row_for_events(
    site, account, monkeypatch
):
    calls, execute = [], asyncpg.Connection.execute

    def recording(connection, sql, *rest, **options):
        calls.append(sql)
        return execute(connection, sql, *rest, **options)

    monkeypatch.setattr(asyncpg.Connection, "execute", recording)
    await account.extract("Hello")
    await account.remember("Lock the shed.", "orla")

    assert ["append_audit" in sql for sql in calls if "queue_events" in sql] == [True, True]
    assert not await site.count("admin.webhook_deliveries WHERE account_id = $1", account.id)
    assert not await site.count(
        "ledger.runs WHERE account_id = $1 AND kind = 'webhook'", account.id
    )


async def test_a_rotation_signs_with_both_secrets_until_its_overlap_ends(site, account, receiver):
    async with AsyncClient(account.url, account.admin_key) as client:
        second = await client.rotate_webhook_secret(receiver.id)
        assert (await client.test_webhook(receiver.id)).status == "delivered"
        third = await client.rotate_webhook_secret(receiver.id, overlap_seconds=0)
        await client.test_webhook(receiver.id)

    during, after = receiver.requests
    assert during.verified(receiver.secret) == during.verified(second.secret)
    assert after.verified(third.secret)["type"] == "webhook.test"
    with pytest.raises(WebhookVerificationError):
        after.verified(second.secret)
    assert second.webhook.old_secret_expires_at
    assert not third.webhook.old_secret_expires_at


async def test_each_kind_of_failure_has_its_class(account, receiver, new_receiver, monkeypatch):
    async def outcome():
        delivery = (await receiver.call("POST", "test"))["delivery"]
        assert delivery["status"] == "failed"
        return delivery["last_error_class"], delivery["last_status_code"]

    elsewhere = await new_receiver()
    receiver.status, receiver.headers = 307, {"Location": elsewhere.url}
    assert (await outcome(), elsewhere.requests) == (("redirect", 307), [])

    receiver.open.clear()
    with monkeypatch.context() as patch:
        patch.setattr(sender, "TIMEOUT_SECONDS", 0.05)
        assert await outcome() == ("timeout", None)

    await receiver.stop()
    assert await outcome() == ("unreachable", None)

    trustme.CA().issue_cert("127.0.0.1").configure_cert(
        tls := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    )
    untrusted = await new_receiver(tls=tls)
    await receiver.call("PATCH", url=untrusted.url)
    assert (await outcome(), untrusted.requests) == (("tls", None), [])


async def test_bad_urls_and_types_are_refused(account, receiver):
    host = receiver.url.split("/")[2]
    for url, cause in {
        "https://hooks.invalid/in": "MEMHOUSE_ALLOWED_HOSTS",
        "http://127.0.0.1.hooks.invalid/": "MEMHOUSE_ALLOWED_HOSTS",
        f"http://{host}@hooks.invalid/": "no credentials",
        f"http://hooks.invalid\\@{host}/": "no credentials",
        f"http://me:pass@{host}/": "no credentials",
        f"http://{host}/in?token=1": "query",
        f"http://{host}/in\r\nX: 1": "ASCII",
        f"ftp://{host}/": "http://",
        "http://hooks.invalid:99999/": "http://",
    }.items():
        creating = account.admin.call("POST", "webhooks", url=url)
        for refused in (await refusal(creating), await refusal(receiver.call("PATCH", url=url))):
            assert (refused.field, cause in refused.error) == ("url", True), url

    refused = await refusal(receiver.call("PATCH", event_types=["fact.stored", "Zanzibar"]))
    assert ("fact.erased" in refused.error, "Zanzibar" in refused.error) == (True, False)
    for _ in range(MAX_WEBHOOKS - 1):
        await account.admin.call("POST", "webhooks", url=receiver.url)
    assert (await refusal(account.admin.call("POST", "webhooks", url=receiver.url))).status == 409


async def test_the_client_creates_changes_and_deletes(site, account, new_receiver, monkeypatch):
    monkeypatch.setattr(delivery_job, "DELETE_BATCH_SIZE", 2)
    url = (await new_receiver()).url
    async with AsyncClient(account.url, account.admin_key) as client:
        made = (await client.create_webhook(url, event_types=["fact.held"])).webhook
        await client.update_webhook(made.id, event_types=["fact.stored"], paused=True)
        await emit(site, account, 5)
        (listed,) = [each async for each in client.webhooks()]
        assert (listed.url, listed.state, listed.pending_count) == (url, "paused", 5)
        assert await client.webhook(made.id) == listed
        assert await client.peer_by_id(account.id) is None

        await client.delete_webhook(made.id)
        assert [each async for each in client.webhooks()] == []

    async def is_empty():
        return not await site.count("admin.webhook_deliveries WHERE webhook_id = $1", made.id)

    await eventually(is_empty)


async def test_old_deliveries_are_pruned(site, account, receiver):
    await receiver.call("PATCH", paused=True)
    ages = [("delivered", 2), ("delivered", 4), ("failed", 29), ("failed", 31), ("pending", 31)]
    await emit(site, account, len(ages))
    before = await receiver.deliveries()
    for delivery, (status, days) in zip(before, ages, strict=True):
        aged = f"status = '{status}', created_at = now() - interval '{days} days'"
        update = f"UPDATE admin.webhook_deliveries SET {aged} WHERE id = $1"
        await site.pool.execute(update, delivery["id"])

    await prune(site.store("admin"), UUID(account.id))

    kept = [each["data"] for each in payloads(await receiver.deliveries())]
    assert kept == [each["data"] for each in payloads([before[0], before[2]])]


async def test_neither_the_database_nor_an_archive_holds_the_secret(site, account, receiver):
    await account.remember("Lock the shed.", "orla")
    key = receiver.secret.removeprefix("whsec_")
    holds = "admin.webhooks WHERE decode($1, 'base64') IN (secret_seed, secret_hash)"

    archive = str(unpacked(await account.admin.request("GET", "export")))

    assert not await site.count(holds, key)
    assert "webhook.created" in archive
    assert (receiver.url in archive, key in archive) == (False, False)
