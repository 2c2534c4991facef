"""Every kind of background run, and how the queue treats it.

Services queue each other's runs, so this table is a contract between them, as the protos are.
To add a kind, declare it here and give it a handler in the service that works its lane.
"""

from dataclasses import dataclass
from enum import StrEnum

from memhouse.api.v1 import options_pb2 as pb


class Lane(StrEnum):
    """A queue with its own JetStream stream and its own limit on concurrent jobs."""

    INGEST = "ingest"
    PARSE = "parse"
    DREAM = "dream"
    LIFECYCLE = "lifecycle"
    PROJECTION = "projection"
    GOVERNANCE = "governance"
    CONNECTOR = "connector"
    PORTABILITY = "portability"
    RECONCILER = "reconciler"
    WEBHOOK = "webhook"


SERIAL_LANES = (Lane.PORTABILITY, Lane.RECONCILER)  # one job at a time in the whole cluster


@dataclass(frozen=True, slots=True)
class JobSpec:
    """What the queue, and the authorisation of a job's calls, know about one kind of run."""

    lane: Lane  # where the run starts; `hand_over_each` can move it to another
    permission: "pb.Permission.ValueType"  # the only one that the job's token carries
    reruns: bool = False  # queueing a running or completed run makes it run once more
    one_per_scope: bool = False  # a scope's runs of this kind never overlap
    debounced: bool = False  # all requests within one time bucket share a run at its end
    reads_content: bool = False  # an erasure restarts it, or it could write erased text back


class JobKind(StrEnum):
    """What a run does. The values are stored in the database."""

    EXTRACTION = "extraction"  # extracts one message's facts
    DOCUMENT = "document"  # parses one version of a document, then extracts on the ingest lane
    SYNC = "sync"  # syncs a connector
    GARBAGE_COLLECT = "collect"  # deletes unused blobs and chunks
    REFRESH = "refresh"  # indexes what is new in a scope
    REEMBED = "reembed"  # replaces vectors after a change of embedder
    REBUILD = "rebuild"  # rebuilds all of an Account's indexes
    RECONCILE = "reconcile"  # queues work that was missed
    FOLLOW_UP = "follow_up"  # applies the later effects of governance decisions
    ERASURE = "erasure"  # deletes what was derived from erased content
    REVALIDATE = "revalidate"  # marks statements that are due for confirmation
    EXPIRE = "expire"  # marks statements that have expired
    DREAM = "dream"  # reasons over a scope's recent changes
    VERIFY = "verify"  # verifies the statements that were stored as unchecked
    IMPORT = "import"  # held by the importing call; a worker only cleans up after a failure
    RESTORE = "restore"  # rebuilds an imported Account
    WEBHOOK = "webhook"  # sends one webhook's events; `admin.wake_webhooks`, in SQL, queues it

    @property
    def spec(self) -> JobSpec:
        return _SPECS[self]


_SPECS = {
    JobKind.EXTRACTION: JobSpec(Lane.INGEST, pb.PERMISSION_EXTRACT, reads_content=True),
    JobKind.DOCUMENT: JobSpec(Lane.PARSE, pb.PERMISSION_PROCESS, reads_content=True),
    JobKind.SYNC: JobSpec(Lane.CONNECTOR, pb.PERMISSION_SYNC, reruns=True, reads_content=True),
    JobKind.GARBAGE_COLLECT: JobSpec(Lane.CONNECTOR, pb.PERMISSION_COLLECT),
    JobKind.REFRESH: JobSpec(
        Lane.PROJECTION,
        pb.PERMISSION_INDEX,
        reruns=True,
        one_per_scope=True,
        debounced=True,
        reads_content=True,
    ),
    JobKind.REEMBED: JobSpec(Lane.PROJECTION, pb.PERMISSION_INDEX, reruns=True),
    JobKind.REBUILD: JobSpec(
        Lane.PROJECTION, pb.PERMISSION_REBUILD, reruns=True, reads_content=True
    ),
    JobKind.RECONCILE: JobSpec(Lane.RECONCILER, pb.PERMISSION_RECONCILE),
    JobKind.FOLLOW_UP: JobSpec(
        Lane.GOVERNANCE, pb.PERMISSION_FOLLOW_UP, reruns=True, reads_content=True
    ),
    JobKind.ERASURE: JobSpec(Lane.GOVERNANCE, pb.PERMISSION_PURGE),
    JobKind.REVALIDATE: JobSpec(Lane.LIFECYCLE, pb.PERMISSION_SWEEP),
    JobKind.EXPIRE: JobSpec(Lane.LIFECYCLE, pb.PERMISSION_SWEEP),
    JobKind.DREAM: JobSpec(
        Lane.DREAM, pb.PERMISSION_DREAM, reruns=True, one_per_scope=True, reads_content=True
    ),
    JobKind.VERIFY: JobSpec(Lane.DREAM, pb.PERMISSION_VERIFY, reads_content=True),
    JobKind.IMPORT: JobSpec(Lane.CONNECTOR, pb.PERMISSION_IMPORT),
    JobKind.RESTORE: JobSpec(Lane.PORTABILITY, pb.PERMISSION_REBUILD),
    JobKind.WEBHOOK: JobSpec(Lane.WEBHOOK, pb.PERMISSION_DELIVER),
}

SWEEPS = (JobKind.REVALIDATE, JobKind.EXPIRE)
