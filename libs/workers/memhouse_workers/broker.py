"""The connection to NATS, and the signals that spare processes from waiting for their next poll."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from typing import NamedTuple

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.errors import APIError

from memhouse.errors import Unavailable
from memhouse_jobs.kinds import Lane
from memhouse_workers.hand_off import LocalWorker
from memhouse_workers.nats_client import NatsClient, NatsFiles
from memhouse_workers.streams import ensure_stream, raise_replicas

log = logging.getLogger(__name__)

CONNECT_TIMEOUT_SECONDS = 3
NatsFailure = (nats.errors.Error, TimeoutError, OSError)


def _cause_of(error: Exception) -> str | None:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, nats.errors.SecureConnWantedError):
        return "it offers no TLS"
    return "it refuses the credentials" if "authorization" in str(error).lower() else None


class _Listener(NamedTuple):
    callback: Callable[[str], object]
    group: str


class Broker:
    """A process's NATS client: JetStream for jobs, and plain publish-subscribe for signals.

    A signal reaches this process's own listeners directly, so NATS does not echo it.
    """

    def __init__(self, client: Client, replicas: int = 1) -> None:
        self.client = client
        self.replicas = replicas  # of each stream
        self.jetstream = client.jetstream(timeout=3)
        self.local_workers: dict[Lane, LocalWorker] = {}
        self._listeners: dict[str, list[_Listener]] = {}
        self._unsent: set[str] = set()
        self._sender: asyncio.Task[None] | None = None

    @classmethod
    async def connect(cls, url: str, replicas: int = 1, files: NatsFiles | None = None) -> "Broker":
        """The first connection must succeed at once. After it, reconnection never gives up.

        Raises `UnusableFile`, or `Unavailable` with the cause as a phrase.
        """
        cause = "it does not answer"

        async def note(error: Exception) -> None:
            """The client reports each failed try, and goes on trying."""
            nonlocal cause
            cause = _cause_of(error) or cause

        async def reconnected() -> None:
            log.warning("The connection to NATS was lost, and is back")

        client = NatsClient(files or NatsFiles())
        file_options = client.file_options()
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS):
                await client.connect(
                    url.split(","),
                    no_echo=True,
                    error_cb=note,
                    reconnected_cb=reconnected,
                    ping_interval=5,  # a server that vanishes closes no connection
                    max_outstanding_pings=3,
                    max_reconnect_attempts=-1,
                    reconnect_time_wait=0.5,  # type: ignore[arg-type]
                    **file_options,
                )
        except NatsFailure as error:
            with suppress(*NatsFailure):
                await client.close()
            raise Unavailable(cause) from error
        return cls(client, replicas)

    async def ensure_streams(self) -> None:
        try:
            for lane in Lane:
                await ensure_stream(self.jetstream, lane, self.replicas)
                await raise_replicas(self.client, lane, self.replicas)
        except NatsFailure as error:
            said = error.description if isinstance(error, APIError) else None
            raise Unavailable(
                f"NATS did not make the streams: {said or 'no answer'}. "
                "Is JetStream on, with room for them and a server for each replica?"
            ) from error

    def signal(self, topic: str) -> None:
        """Publish in the background. Duplicates are merged, and an outage drops the signal."""
        prefix, _, token = topic.rpartition(".")
        listeners = self._listeners.get(topic, []) + self._listeners.get(f"{prefix}.*", [])
        for listener in listeners:
            # An empty context keeps the listener out of the signaller's trace.
            asyncio.get_running_loop().call_soon(listener.callback, token, context=Context())
            if listener.group:
                return
        self._unsent.add(topic)
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send())

    async def _send(self) -> None:
        while self._unsent:
            topic = self._unsent.pop()
            if self.client.is_connected:
                with suppress(*NatsFailure):
                    await self.client.publish(f"memhouse.signals.{topic}")

    @asynccontextmanager
    async def listen(self, topic: str, group: str = "") -> AsyncIterator[asyncio.Event]:
        """Yield an event that each signal sets."""
        event = asyncio.Event()
        async with self.on_signal(topic, lambda _: event.set(), group):
            yield event

    @asynccontextmanager
    async def on_signal(
        self, topic: str, callback: Callable[[str], object], group: str = ""
    ) -> AsyncIterator[None]:
        """Call back with the last token of each signal's topic, which `topic` may give as `*`.

        If a topic's listeners share a `group`, a signal reaches only one, in this process if any.
        """

        async def on_message(message: Msg) -> None:
            callback(message.subject.rpartition(".")[2])

        subscription = await self.client.subscribe(f"memhouse.signals.{topic}", group, on_message)
        self._listeners.setdefault(topic, []).append(listener := _Listener(callback, group))
        try:
            yield
        finally:
            self._listeners[topic].remove(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]
            with suppress(*NatsFailure):
                await subscription.unsubscribe()

    async def close(self) -> None:
        with suppress(*NatsFailure):
            await self.client.close()
