"""What a service is given when a process starts, and what it offers to run."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field

from memhouse_lanes.attempts import Attempts, Handler
from memhouse_lanes.broker import Broker
from memhouse_rpc.channels import Channels
from memhouse_rpc.tokens import Signer
from memhouse_store.database import Store
from memhouse_store.runs import Kind

Loop = Callable[[], Coroutine[None, None, None]]


@dataclass(frozen=True)
class Wiring:
    store: Store
    broker: Broker
    channels: Channels
    signer: Signer
    attempts: Attempts


@dataclass(frozen=True)
class Service:
    servicers: Sequence[object] = ()
    handlers: Mapping[Kind, Handler] = field(default_factory=dict)
    loops: Sequence[Loop] = ()  # each runs until it is cancelled
