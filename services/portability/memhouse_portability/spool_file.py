"""An archive waits in a file that has no name, so a killed process leaves nothing behind."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, ParamSpec, TypeVar

from memhouse.errors import Unavailable

PIECE_BYTES = 2**20

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@contextmanager
def spool() -> Iterator[IO[bytes]]:
    try:
        with TemporaryFile() as file:
            yield file
    except OSError as error:
        raise no_room(error) from error


def no_room(error: OSError) -> Unavailable:
    return Unavailable(f"The server cannot hold the archive in its TMPDIR: {error.strerror}.")


async def in_thread(
    step: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """A cancellation waits for the step, so that no file is closed under it."""
    task = asyncio.create_task(asyncio.to_thread(step, *args, **kwargs))
    try:
        return await asyncio.shield(task)
    except OSError as error:  # inside a unit of work, it would pass for the database's
        raise no_room(error) from error
    finally:
        await asyncio.gather(task, return_exceptions=True)


async def pulled(steps: Iterator[Result]) -> AsyncIterator[Result]:
    """Each item is made in a thread. None may be None."""
    while (item := await in_thread(lambda: next(steps, None))) is not None:
        yield item
