"""Which tests get which set-up, and which make up the quick and thorough runs."""

import inspect
import re

# Services that share a process call each other directly, unless this variable is false.
DIRECT_CALLS_VARIABLE = "MEMHOUSE_DIRECT_CALLS"
TRANSPORTS = {"direct": "true", "grpc": "false"}

# Every test in these files has the mark `both_transports`. Any other test may take it too.
BOTH_TRANSPORTS = (
    "tests/admin/test_accounts.py",  # keys and roles
    "tests/deploy/test_draining.py",  # calls in flight when a process stops
    "tests/document/test_processing.py",  # failures between the steps of a job
    "tests/document/test_upload.py",  # streams, and the calls that their handlers make
    "tests/gateway/test_http.py",  # errors as HTTP statuses
    "tests/governance/test_commit.py",  # commits that are refused or repeated
    "tests/jobs/test_leases.py",  # job tokens
    "tests/projection/test_embedder_faults.py",  # a callee's outage
    "tests/rpc/test_direct_calls.py",  # errors, deadlines and cancellation
    "tests/rpc/test_limiting.py",  # rate limits and overload
    "tests/rpc/test_tls.py",
    "tests/telemetry/test_signals.py",  # traces and metrics
)

# Each test here gets a new database, as it looks at connections, plans or PostgreSQL's statistics.
# The others share one, which is emptied between them (tests/support/databases.py).
NEW_DATABASE = (
    "tests/chaos/",
    "tests/deploy/",
    "tests/managed/",
    "tests/projection/test_change_feeds.py",
    "tests/projection/test_maintenance_plans.py",
    "tests/store/",
    "tests/telemetry/",
    "tests/upgrade/",
    "tests/webhooks/test_delivery.py",
)

# Here what is new is indexed at once, as by default. Elsewhere the indexes lag until a test calls
# `settle`, or the refresh's interval ends.
REFRESH_WHEN_IDLE = (
    "tests/chaos/",
    "tests/conversations/",
    "tests/erasure/",
    "tests/given/",
    "tests/privacy/test_audience.py",
    "tests/privacy/test_masking.py",
    "tests/privacy/test_sessions.py",
    "tests/privacy/test_shared_scopes.py",
)

# The only files whose quick tests use PostgreSQL and NATS.
QUICK_WITH_SERVERS = ("tests/end_to_end/test_scenarios.py", "tests/store/test_statements.py")


def is_thorough(item):
    """Whether only `make test-thorough` runs it, because it repeats a test that `make test` runs.

    The mark `thorough(name=value)` applies only to the cases with that parameter.
    """
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return any(mark.kwargs.items() <= parameters.items() for mark in item.iter_markers("thorough"))


def may_have_quick_tests(path, source):
    """Decide from a test file's text, because importing every file takes seconds."""
    return path in QUICK_WITH_SERVERS or bool(re.search(r"^def test_", source, re.MULTILINE))


def is_quick(path, item):
    """Tests of pure rules are quick: they are not async, and need no server, browser or model."""
    if item.get_closest_marker("slow"):
        return False
    if path in QUICK_WITH_SERVERS:
        return True
    fixtures = [each[-1].func for each in item._fixtureinfo.name2fixturedefs.values()]
    return not any(map(_is_async, [item.function, *fixtures]))


def _is_async(function):
    function = inspect.unwrap(function)
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
