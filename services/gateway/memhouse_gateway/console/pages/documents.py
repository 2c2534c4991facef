"""Documents: their list, uploads, and one document with its versions."""

from collections.abc import AsyncIterator
from pathlib import PurePosixPath
from urllib.parse import quote

from google.protobuf.message import Message
from starlette.datastructures import UploadFile
from starlette.responses import Response

from memhouse.document.v1 import document_pb2 as pb
from memhouse.errors import InvalidArgument
from memhouse.wire.file_names import is_hidden
from memhouse.wire.json_codec import Json, request_of, to_json
from memhouse.wire.names import clean
from memhouse_gateway import streams
from memhouse_gateway.console import security
from memhouse_gateway.console.forms import fields_of
from memhouse_gateway.console.page_request import Done, Page, Visit, submits
from memhouse_gateway.console.rendering import counted

PIECE_BYTES = 2**20


async def listing(visit: Visit) -> Json:
    listed = await visit.page("ListDocuments", scope_path=visit.scope(), include_descendants=True)
    return listed | {"scopes": await visit.scopes()}


async def document(visit: Visit) -> Json:
    return {"document": await visit.look("GetDocument")}


async def _store(visit: Visit, file: UploadFile, path: PurePosixPath) -> str:
    named = {"key": str(path)} | fields_of("UploadDocument", visit.form) | {"file_name": path.name}

    async def pieces() -> AsyncIterator[Message]:
        yield request_of(pb.UploadDocumentRequest, named)
        while piece := await file.read(PIECE_BYTES):
            yield pb.UploadDocumentRequest(file=piece)
        yield pb.UploadDocumentRequest(end=True)

    sent = (pb.UploadDocumentRequest, pieces(), pb.UploadDocumentResponse, visit.token)
    return str(to_json(await visit.channels.send(*sent))["status"])


def _chosen(visit: Visit) -> list[tuple[UploadFile, PurePosixPath]]:
    """Within a folder, hidden files are left out. A browser sends a quote in a name as %22."""
    return [
        (file, path)
        for file in visit.form.getlist("files")
        if isinstance(file, UploadFile) and file.filename
        for path in [PurePosixPath(file.filename.replace("%22", '"'))]
        if not any(map(is_hidden, path.parts[1:]))
    ]


async def upload(visit: Visit) -> Done | Json:
    """A file that is refused does not stop the others."""
    if not (chosen := _chosen(visit)):
        raise InvalidArgument("Choose some files or a folder first.")
    statuses, refused = [], {}
    by_cleaned_key: dict[str, PurePosixPath] = {}
    for file, path in chosen:
        try:
            if by_cleaned_key.setdefault(clean(str(path)), path) != path:
                raise InvalidArgument("Another file's name differs from its name only invisibly.")
            statuses.append(await _store(visit, file, path))
        except InvalidArgument as refusal:
            if refusal.field == "scope_path":
                raise
            refused[str(path)] = str(refusal)
    notice = f"Stored {counted(statuses.count('accepted'), 'file')}."
    notice += f" Unchanged: {statuses.count('unchanged')}." * ("unchanged" in statuses)
    return {"outcome": notice, "refused": refused} if refused else Done(notice)


async def download(visit: Visit) -> Response:
    found = await visit.look("GetDocument")
    asked = pb.DownloadDocumentRequest(document_id=found["document_id"])
    pieces = visit.channels.receive(asked, pb.DownloadDocumentResponse, visit.token)
    response = await streams.download(pieces)
    name = quote(PurePosixPath(found["key"] or "document").name, safe="")
    response.headers.update(security.HEADERS)
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
    return response


DELETED = "The document is deleted, and what it alone supported is retracted."

PAGES = [
    Page("/documents", "documents", listing, {"upload": upload}, takes_files=True),
    Page(
        "/documents/{document_id}",
        "document",
        document,
        {"upload": upload, "delete": submits("DeleteDocument", DELETED)},
        takes_files=True,
    ),
]
