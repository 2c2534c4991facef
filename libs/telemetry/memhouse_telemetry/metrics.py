"""Every Prometheus metric. Labels come from fixed sets, and never name an Account."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, start_http_server

disable_created_metrics()  # type: ignore[no-untyped-call]

CALL_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
JOB_BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900, 3600)

# For the whole deployment, read from the database. Every admin process reports the same values.
LANE_JOBS = Gauge("memhouse_lane_jobs", "Unfinished runs.", ["lane", "state"])
LANE_OLDEST = Gauge(
    "memhouse_lane_oldest_seconds",
    "How long ago the oldest unfinished run first fell due.",
    ["lane", "priority"],
)
FAILED_RUNS = Gauge("memhouse_failed_runs", "Runs that wait for an admin.", ["lane", "state"])
OPEN_CIRCUITS = Gauge("memhouse_open_circuits", "Circuits that withhold calls.", ["role"])
WEBHOOKS = Gauge("memhouse_webhooks", "Webhooks that are failing or disabled.", ["state"])

# For this process only.
SERVER_UP = Gauge("memhouse_server_up", "Whether PostgreSQL or NATS answers.", ["server"])
DISK_FREE = Gauge("memhouse_disk_free_bytes", "Free space.", ["disk"])
DISK_RESERVE = Gauge("memhouse_disk_reserve_bytes", "Free space at which writes stop.", ["disk"])
HTTP_REQUESTS = Counter("memhouse_http_requests", "Requests answered.", ["route", "status"])
HTTP_SECONDS = Histogram(
    "memhouse_http_request_seconds", "Time to answer a request.", ["route"], buckets=CALL_BUCKETS
)
RPCS = Counter("memhouse_rpcs", "Calls answered, by error code or ok.", ["method", "code"])
RPC_SECONDS = Histogram(
    "memhouse_rpc_seconds", "Time to answer a call.", ["method"], buckets=CALL_BUCKETS
)
MESSAGES = Counter("memhouse_messages_accepted", "Messages stored.")
REPLICA_READS = Counter(
    "memhouse_replica_reads", "Reads, by what a replica made of them.", ["replica", "outcome"]
)
RECALLED_JOBS = Counter("memhouse_jobs_recalled", "Jobs that a stream had lost.", ["lane"])
JOB_WAIT_SECONDS = Histogram(
    "memhouse_job_wait_seconds",
    "Time from falling due to being claimed.",
    ["lane", "priority"],
    buckets=JOB_BUCKETS,
)
ATTEMPTS = Counter("memhouse_attempts", "Attempts ended.", ["kind", "outcome", "error_class"])
ATTEMPT_SECONDS = Histogram(
    "memhouse_attempt_seconds", "Length of an attempt.", ["kind"], buckets=JOB_BUCKETS
)
MODEL_CALLS = Counter(
    "memhouse_model_calls", "Model calls, by error class or ok.", ["role", "provider", "outcome"]
)
MODEL_SECONDS = Histogram(
    "memhouse_model_call_seconds", "Length of a model call.", ["role"], buckets=JOB_BUCKETS
)
MODEL_TOKENS = Counter("memhouse_model_tokens", "Tokens spent.", ["role", "direction"])
WEBHOOK_ATTEMPTS = Counter(
    "memhouse_webhook_attempts", "Tries to deliver an event, by error class or ok.", ["outcome"]
)

_is_served = False


@contextmanager
def serving(host: str, port: int) -> Iterator[None]:
    """Answer scrapes. Only then are requests and calls recorded, which slows the short ones."""
    global _is_served
    server, _ = start_http_server(port, host)
    _is_served = True
    try:
        yield
    finally:
        _is_served = False
        server.shutdown()
        server.server_close()


def are_served() -> bool:
    return _is_served


def record_request(route: str, status: int, seconds: float) -> None:
    if _is_served:
        HTTP_REQUESTS.labels(route, status).inc()
        HTTP_SECONDS.labels(route).observe(seconds)


def record_rpc(method: str, code: str, seconds: float) -> None:
    if _is_served:
        RPCS.labels(method, code).inc()
        RPC_SECONDS.labels(method).observe(seconds)
