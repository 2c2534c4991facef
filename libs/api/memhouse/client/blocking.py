"""The blocking client. Over a blocking transport, a call's coroutine ends at its first step.

So it needs no event loop and no thread, and works inside a running loop too, as in a notebook.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar, overload

from memhouse import answers
from memhouse.client.calls import AsyncClient, Said
from memhouse.client.connection import Connection

P = ParamSpec("P")
R = TypeVar("R")


def _result(call: Awaitable[R]) -> R:
    try:
        next(call.__await__())
    except StopIteration as ended:
        result: R = ended.value
        return result
    raise RuntimeError("A blocking call was suspended.")


def _called(
    call: Callable[Concatenate[AsyncClient, P], Awaitable[R]],
) -> Callable[Concatenate["Client", P], R]:
    @wraps(call, updated=())
    def blocking(client: Any, /, *arguments: P.args, **named: P.kwargs) -> R:
        return _result(call(client, *arguments, **named))

    return blocking


def _iterated(
    call: Callable[Concatenate[AsyncClient, P], AsyncIterator[R]],
) -> Callable[Concatenate["Client", P], Iterator[R]]:
    @wraps(call, updated=())
    def blocking(client: Any, /, *arguments: P.args, **named: P.kwargs) -> Iterator[R]:
        items = call(client, *arguments, **named)
        while True:
            try:
                yield _result(anext(items))
            except StopAsyncIteration:
                return

    return blocking


class Client(Connection):
    """A connection to memhouse. Keep one: threads may share it."""

    _blocking = True

    ingest = _called(AsyncClient.ingest)
    ingest_batch = _called(AsyncClient.ingest_batch)
    add_document = _called(AsyncClient.add_document)
    search = _called(AsyncClient.search)
    context = _called(AsyncClient.context)
    explain = _called(AsyncClient.explain)
    make_private = _called(AsyncClient.make_private)
    share_scope = _called(AsyncClient.share_scope)
    unshare_scope = _called(AsyncClient.unshare_scope)
    erase = _called(AsyncClient.erase)
    delete_document = _called(AsyncClient.delete_document)
    knowledge = _iterated(AsyncClient.knowledge)
    documents = _iterated(AsyncClient.documents)
    next_question = _called(AsyncClient.next_question)
    answer_question = _called(AsyncClient.answer_question)
    call = _called(AsyncClient.call)
    each = _iterated(AsyncClient.each)
    close = _called(AsyncClient.close)

    if TYPE_CHECKING:  # a ParamSpec keeps only the first overload

        @overload
        def wait(
            self, accepted: Said | str, *, seconds: float = 300, peer_key: str | None = None
        ) -> answers.GetIngestStatusResponse: ...
        @overload
        def wait(
            self,
            accepted: answers.UploadDocumentResponse,
            *,
            seconds: float = 300,
            peer_key: str | None = None,
        ) -> answers.GetDocumentResponse: ...
        @overload
        def wait(
            self, accepted: answers.EraseResponse, *, seconds: float = 300
        ) -> answers.GetErasureResponse: ...
        def wait(self, accepted: object, **_: object) -> object: ...

    else:
        wait = _called(AsyncClient.wait)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
