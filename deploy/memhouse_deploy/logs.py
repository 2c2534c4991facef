"""Logging. An exception's text may quote users' words, so only its type and place are written."""

import logging
import traceback
from types import TracebackType

from memhouse_store.database import sqlstate

ExcInfo = tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]


def without_text(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    name = f"{type(error).__module__}.{type(error).__qualname__} {sqlstate(error)}".strip()
    causes = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    return "\n".join([*lines, name, *(f"caused by\n{without_text(c)}" for c in causes if c)])


class ContentSafeFormatter(logging.Formatter):
    def formatException(self, ei: ExcInfo) -> str:
        return without_text(ei[1]) if ei[1] else ""

    def formatMessage(self, record: logging.LogRecord) -> str:
        # Below its first line, asyncio prints a task with its result or its exception.
        return super().formatMessage(record).partition("\n")[0]


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(ContentSafeFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
