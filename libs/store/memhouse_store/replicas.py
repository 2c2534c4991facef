"""Sends a read to a streaming replica that has replayed all that the primary has committed.

Each read asks the primary for its position, so it does not matter which process served a write.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar
from uuid import UUID

import asyncpg

from memhouse.errors import Unavailable
from memhouse_store.database import Store
from memhouse_store.pool import Pool
from memhouse_store.sql import Query, RowT, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_telemetry import metrics

log = logging.getLogger(__name__)

Result = TypeVar("Result")

BEGIN_SECONDS = 0.5  # for a unit of work to connect and pass the check
TRANSACTION_SECONDS = 2.0
DIAGNOSIS_CONNECT_SECONDS = 5
# How long a replica is left alone after each kind of failure.
BACKOFF_SECONDS = {"behind": 1.0, "conflict": 1.0, "diverged": 5.0, "unavailable": 5.0}

BEHIND, DIVERGED = "MHR01", "MHR02"  # the SQLSTATEs that `ledger.await_replay` raises
# A recovery conflict is reported as a serialization failure or a deadlock.
OUTCOMES = {BEHIND: "behind", DIVERGED: "diverged", "40001": "conflict", "40P01": "conflict"}

# Where the primary is: a `routines.wal_position`, which only SQL looks into.
Position = tuple[int, int, int, int, int, bytes]


class _PositionRow(NamedTuple):
    position: Position | None


SELECT_POSITION = Query(
    _PositionRow, "SELECT routines.primary_position(:service, :account) AS position"
)
NOTHING = Statement("SELECT")
# Before a unit of work, this has a transaction of its own, because the snapshot must be taken after
# it. Both are sent in one message, so a pooler cannot give them to different servers.
AWAIT_REPLAY = "SELECT ledger.await_replay(ROW({}, {}, {}, {}, {}, decode('{}', 'hex'))); COMMIT;"


class _ReplicaFailed(Exception):
    """The replica cannot serve this read. The cause says why."""

    @property
    def outcome(self) -> str:
        return OUTCOMES.get(getattr(self.__cause__, "sqlstate", ""), "unavailable")


@contextmanager
def _blaming_replica() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        raise _ReplicaFailed from error.__cause__
    # The driver raises ValueError for a bad URL. If the read itself is at fault, it raises the
    # same error again on the primary.
    except (TimeoutError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise _ReplicaFailed from error


@dataclass(frozen=True)
class _ReplicaStore(Store):
    """A store whose transactions have a time limit, since a frozen server reports no error."""

    primary_at: Position = field(kw_only=True)

    @asynccontextmanager
    async def unit_of_work(
        self, account_id: UUID | None, **options: bool
    ) -> AsyncIterator[UnitOfWork]:
        with _blaming_replica():
            async with (
                asyncio.timeout(BEGIN_SECONDS) as limit,
                super().unit_of_work(account_id, **options) as uow,
            ):
                limit.reschedule(asyncio.get_running_loop().time() + TRANSACTION_SECONDS)
                yield uow

    async def call(
        self, account_id: UUID | None, routine: Query[RowT], /, **parameters: object
    ) -> list[RowT]:
        """Each call checks again, since a pooler may give each to a different server."""
        parameters["primary_at"] = self.primary_at
        with _blaming_replica():
            async with asyncio.timeout(TRANSACTION_SECONDS):
                return await super().call(account_id, routine, **parameters)


@dataclass
class _Replica:
    number: int  # its place in the setting, from 1
    pool: Pool
    reads: int = 0  # in progress
    last_used: float = 0  # on the monotonic clock, like `retry_at`
    retry_at: float = 0
    failure: str | None = None  # the last read's outcome, if it failed

    def record(self, outcome: str, error: BaseException | None = None) -> None:
        metrics.REPLICA_READS.labels(str(self.number), outcome).inc()
        if outcome != self.failure and outcome in ("diverged", "unavailable"):
            cause = type(error).__name__
            log.warning("Replica %d is %s (%s), so it is not read", self.number, outcome, cause)
        self.failure = None if outcome == "ok" else outcome
        self.retry_at = time.monotonic() + BACKOFF_SECONDS.get(outcome, 0)


class ReplicaSet:
    """The replicas that this process may read. With none, `read` only calls its function."""

    def __init__(self, pools: Sequence[Pool] = ()) -> None:
        self._replicas = [_Replica(number, pool) for number, pool in enumerate(pools, 1)]

    async def read(
        self,
        primary: Store,
        account_id: UUID,
        work: Callable[[Store], Awaitable[Result]],
        position: Position | None = None,
    ) -> Result:
        """Call `work` with a replica's store, or with the primary's if no replica can serve it.

        `work` must not write to that store. If the replica fails midway, it is called again.
        `position` saves asking the primary, if it was read after the request arrived.
        """
        if self._replicas and (replica := self._choose()):
            replica.reads += 1
            try:
                result = await work(
                    await _at_position_of(primary, account_id, replica.pool, position)
                )
            except _ReplicaFailed as failed:
                replica.record(failed.outcome, failed.__cause__)
            else:
                replica.record("ok")
                return result
            finally:
                replica.reads -= 1
        return await work(primary)

    async def diagnose(self, primary: Store) -> list[tuple[str, str]]:
        """For each replica, a read's outcome and its error's class, whose text may hold a URL."""
        return await asyncio.gather(*(_diagnose(primary, each.pool) for each in self._replicas))

    def _choose(self) -> _Replica | None:
        """The least busy of those that have a free connection and are not backing off."""
        now = time.monotonic()
        ready = [r for r in self._replicas if r.retry_at <= now and r.reads < r.pool.get_max_size()]
        if not ready:
            metrics.REPLICA_READS.labels("none", "skipped").inc()
            return None
        replica = min(ready, key=lambda each: (each.reads, each.last_used))
        replica.last_used = now
        if replica.failure:  # one read finds out whether it has recovered, and the rest do not wait
            replica.retry_at = now + BACKOFF_SECONDS[replica.failure]
        return replica


async def _diagnose(primary: Store, pool: Pool) -> tuple[str, str]:
    try:
        # Connect first, since a service's reads seldom have to.
        async with asyncio.timeout(DIAGNOSIS_CONNECT_SECONDS), pool.acquire():
            pass
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        return "unavailable", type(error).__name__
    nobody = UUID(int=0)
    try:
        async with (await _at_position_of(primary, nobody, pool)).unit_of_work(nobody) as uow:
            await uow.execute(NOTHING)
    except _ReplicaFailed as failed:
        return failed.outcome, type(failed.__cause__).__name__
    return "ok", ""


async def _at_position_of(
    primary: Store, account_id: UUID, pool: Pool, position: Position | None = None
) -> Store:
    """A store on the replica, whose transactions see at least what the primary has now."""
    position = position or (await primary.call(account_id, SELECT_POSITION))[0].position
    if position is None:
        raise _ReplicaFailed from asyncpg.InsufficientPrivilegeError()
    *numbers, audit_hash = position
    check = AWAIT_REPLAY.format(*numbers, audit_hash.hex())
    return _ReplicaStore(
        pool,
        primary.service,
        primary.signal,
        clock=primary.clock,
        preamble=primary.begin(account_id) + check,
        primary_at=position,
    )
