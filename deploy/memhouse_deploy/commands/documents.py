"""`add` and `document`."""

import asyncio
import os
import sys
from argparse import Namespace
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from tqdm import tqdm

from memhouse.document.v1 import document_pb2 as pb
from memhouse.errors import Conflict, InvalidArgument
from memhouse.ingest.v1 import ingest_pb2
from memhouse.wire.file_names import as_text, is_hidden
from memhouse.wire.json_codec import to_json
from memhouse.wire.names import clean
from memhouse_deploy.commands.credentials import for_peer
from memhouse_deploy.commands.remote import Answer, call, connected, every_page, when_admitted
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json, print_listing
from memhouse_rpc.channels import Channels

PIECE_BYTES = 2**18


def _fail(error: OSError) -> None:
    raise CommandFailed(f"Cannot read {plain(as_text(error.filename))}: {error.strerror}.")


def _files(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """A file in a folder is keyed by its path from that folder's name on."""
    for path in paths:
        if path.is_file():
            yield as_text(path.name), path
            continue
        for folder, folders, names in os.walk(path, onerror=_fail):
            folders[:] = sorted(name for name in folders if not is_hidden(name))
            for file in (Path(folder, name) for name in sorted(names)):
                if file.is_file() and not is_hidden(file.name):
                    yield as_text(path.resolve().name / file.relative_to(path)), file


def _keyed(arguments: Namespace) -> dict[str, Path]:
    """The server cleans a key that comes from a file's name, so two such names can be one key."""
    found: dict[str, Path] = {}
    by_cleaned_key: dict[str, Path] = {}
    for name, path in _files(arguments.paths):
        found[key := arguments.key or name] = path
        if not by_cleaned_key.setdefault(clean(key), path).samefile(path):
            raise CommandFailed(f"Two files would be the one document {plain(clean(key))}.")
    if not found:
        raise CommandFailed("There are no files to add.")
    return found


async def upload(
    channels: Channels,
    credential: str,
    path: Path,
    fields: pb.UploadDocumentRequest,
    sent: Callable[[int], object] = int,
) -> Answer:
    async def messages() -> AsyncIterator[pb.UploadDocumentRequest]:
        with await asyncio.to_thread(path.open, "rb") as file:
            written = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime).astimezone()
            yield fields
            yield pb.UploadDocumentRequest(
                file_name=as_text(path.name), occurred_at=written.isoformat()
            )
            while piece := await asyncio.to_thread(file.read, PIECE_BYTES):
                yield pb.UploadDocumentRequest(file=piece)
                sent(len(piece))
        yield pb.UploadDocumentRequest(end=True)

    request, response = pb.UploadDocumentRequest, pb.UploadDocumentResponse

    async def attempt() -> Answer:
        return to_json(await channels.send(request, messages(), response, credential))

    return await when_admitted(attempt)


async def _upload_all(
    channels: Channels, credential: str, files: dict[str, Path], arguments: Namespace
) -> AsyncIterator[Answer]:
    size = sum(path.stat().st_size for path in files.values())
    with tqdm(
        desc="Uploading", total=size, unit="B", unit_scale=True, disable=None, leave=False
    ) as bar:
        for key, path in files.items():
            fields = pb.UploadDocumentRequest(
                scope_path=arguments.scope,
                key=key,
                peer_key=arguments.peer,
                shared=arguments.shared or None,
                priority=ingest_pb2.PRIORITY_BACKFILL
                if len(files) > 1
                else ingest_pb2.PRIORITY_LIVE,
            )
            try:
                yield {"key": key} | await upload(channels, credential, path, fields, bar.update)
            except (InvalidArgument, Conflict, OSError) as error:
                if isinstance(error, InvalidArgument) and error.field in ("scope_path", "peer_key"):
                    raise
                cause = f"{error.strerror}." if isinstance(error, OSError) else str(error)
                yield {"key": key, "status": "refused", "error": cause}


def _line(result: Answer) -> str:
    if result["status"] == "completed":
        detail = (
            f"chunks {result['chunk_count']}, facts that you may see {len(result['knowledge'])}"
        )
    else:
        detail = result.get("error") or result.get("last_error_class") or result["document_id"]
    status = "unchanged" if result.get("unchanged") and result["status"] == "completed" else None
    return f"{status or result['status']:10}  {plain(result['key'])}: {detail}"


def _readers_line(arguments: Namespace, stored: Answer) -> str:
    if stored["shared"]:
        return f"Shared: every reader of {plain(stored['scope_path'])} can read what was added."
    uploader = plain(arguments.peer or "you")
    return f"Private: only {uploader} can read what was added. --shared adds it for every reader."


async def add(arguments: Namespace, settings: Settings) -> None:
    files, wait = _keyed(arguments), arguments.wait
    settings = for_peer(settings, arguments.peer)
    async with connected(settings, "api_key", "document") as (channels, credential):
        results = [each async for each in _upload_all(channels, credential, files, arguments)]
        for result in tqdm(results, "Processing", unit="file", disable=None, leave=False):
            if result["status"] != "refused":
                wanted = {
                    "document_id": result["document_id"],
                    "peer_key": arguments.peer,
                    "wait": wait,
                }
                status = await when_admitted(
                    partial(channels.ask, credential, "GetDocument", **wanted)
                )
                result |= status | {
                    "key": result["key"],
                    "unchanged": result["status"] == "unchanged",
                }
                wait = 0 if status["status"] == "pending" else wait  # the rest are behind it
            if not arguments.json:
                tqdm.write(_line(result), sys.stdout)
    if arguments.json:
        print_json({"documents": results})
    elif stored := [result for result in results if result["status"] != "refused"]:
        print(_readers_line(arguments, stored[0]))
    if failed := sum(
        result["status"] in ("refused", "repairable", "terminal") for result in results
    ):
        raise CommandFailed(f"{failed} of {len(results)} files cannot be searched.")


async def list_all(arguments: Namespace, settings: Settings) -> None:
    wanted = {"scope_path": arguments.scope, "peer_key": arguments.peer, "status": arguments.status}
    documents = await every_page(
        for_peer(settings, arguments.peer),
        "api_key",
        pb.ListDocumentsRequest,
        "documents",
        **wanted,
        include_descendants=True,
    )
    print_listing(arguments, "documents", documents)


async def delete(arguments: Namespace, settings: Settings) -> None:
    request = pb.DeleteDocumentRequest
    answer = await call(settings, "api_key", request, document_id=arguments.document_id)
    print(f"Deleted. Statements retracted: {answer['retracted_count']}")
