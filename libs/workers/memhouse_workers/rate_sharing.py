"""Makes a rate limit hold across processes: each tells the others what it has let through.

No call waits for this. A process may let calls through before it hears of the others', but its
bucket then goes into debt, so the rate still holds over time. Without NATS, each counts alone.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from nats.aio.msg import Msg

from memhouse_rpc.throttling import RateLimit
from memhouse_store.clock import system_clock
from memhouse_workers.broker import Broker, NatsFailure

SUBJECT = "memhouse.signals.calls"  # the broker's connection is not sent its own messages
REPORT_SECONDS = 0.05
CREDENTIALS_PER_REPORT = 2000  # far below NATS's limit on a message's size


@asynccontextmanager
async def charging_reported_calls(limit: RateLimit, broker: Broker) -> AsyncIterator[None]:
    """From the start of the block, charge other processes' calls to this one's buckets."""

    async def charge(report: Msg) -> None:
        # A process that was paused must not charge all that it missed as if it were new.
        sent_at, counts = json.loads(report.data)
        seconds_ago = max(system_clock().timestamp() - sent_at, 0)
        for actor, calls in counts:
            limit.charge(actor, calls, seconds_ago)

    subscription = await broker.client.subscribe(SUBJECT, cb=charge)
    try:
        # NATS drops a report that comes before the subscription. nats-py's first ping overtakes
        # the commands in its buffer, so only the second shows that the server has them.
        with suppress(*NatsFailure):
            for _ in range(2):
                await broker.client.flush()
        yield
    finally:
        with suppress(*NatsFailure):
            await subscription.unsubscribe()


async def report_calls(limit: RateLimit, broker: Broker) -> None:
    """Until cancelled, tell the other processes which calls this one has let through."""
    while True:
        calls = list((await limit.unreported_calls()).items())
        with suppress(*NatsFailure):
            while calls and broker.client.is_connected:
                counts, calls = calls[:CREDENTIALS_PER_REPORT], calls[CREDENTIALS_PER_REPORT:]
                report = json.dumps([system_clock().timestamp(), counts])
                await broker.client.publish(SUBJECT, report.encode())
        await asyncio.sleep(REPORT_SECONDS)
