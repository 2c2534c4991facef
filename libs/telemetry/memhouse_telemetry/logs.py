"""Logging. An exception's text may quote users' words, so only its type and place are written."""

import json
import logging
import traceback
from datetime import UTC, datetime

from opentelemetry import trace

# What a call to a logger may give as `extra`.
FIELDS = ("account_id", "run_id", "kind", "attempt", "lane", "method", "route", "error_class")


def without_text(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    sqlstate = getattr(error, "sqlstate", None) or ""
    name = f"{type(error).__module__}.{type(error).__qualname__} {sqlstate}".strip()
    causes = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    return "\n".join([*lines, name, *(f"caused by\n{without_text(c)}" for c in causes if c)])


def _entry(record: logging.LogRecord) -> dict[str, object]:
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        # Below its first line, asyncio prints a task with its result or its exception.
        "message": record.getMessage().partition("\n")[0],
        **{name: getattr(record, name) for name in FIELDS if hasattr(record, name)},
    }
    if (current := trace.get_current_span().get_span_context()).is_valid:
        entry["trace_id"] = trace.format_trace_id(current.trace_id)
        entry["span_id"] = trace.format_span_id(current.span_id)
    if record.exc_info and record.exc_info[1]:
        entry["exception"] = without_text(record.exc_info[1])
    return entry


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record), default=str)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        line = "{time} {level} {logger}: {message}".format(**entry)
        fields = [f" {name}={entry[name]}" for name in (*FIELDS, "trace_id") if name in entry]
        return "".join([line, *fields, f"\n{entry.get('exception', '')}"]).rstrip()


def configure(*, as_json: bool) -> None:
    """There is no debug level: libraries would write what they send and receive."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if as_json else TextFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("memhouse_deploy").setLevel(logging.INFO)
    logging.captureWarnings(True)
