"""The client's methods for documents."""

from collections.abc import AsyncIterator, Mapping, Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from memhouse import answers
from memhouse.client.arguments import Filter, Time
from memhouse.client.base_client import BaseClient
from memhouse.client.conversion import to_dataclass
from memhouse.client.results import Uploaded
from memhouse.errors import InvalidArgument
from memhouse.wire.json_values import Json, Scalar


class DocumentMethods(BaseClient):
    """Uploads, reads and deletes documents."""

    async def add_document(
        self,
        file: str | PathLike[str] | bytes,
        *,
        key: str | None = None,
        scope_path: str | None = None,
        peer_key: str | None = None,
        occurred_at: Time | None = None,
        shared: bool | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Scalar] | None = None,
    ) -> Uploaded:
        """Store a file, by its path or its bytes, as the next version of the document `key`.

        The key is the file's name by default. Bytes need one, such as "notes.md".
        A person's upload is theirs alone unless it is `shared`. An agent's own is shared,
        and is refused with `shared=False`.
        Sending the same bytes again only replaces their `tags` and `metadata`.
        """
        if isinstance(file, bytes) and not key:
            raise InvalidArgument("Bytes need a key, such as notes.md.", "key")
        name = key if isinstance(file, bytes) else Path(file).name
        fields = self._scope_and_peer(scope_path, peer_key)
        fields |= {"key": key or name, "file_name": name, "occurred_at": occurred_at}
        fields |= {"shared": shared, "tags": tags, "metadata": metadata}
        with _open_binary(file) as content:
            response = await self._call("UploadDocument", fields, content)
        return to_dataclass(Uploaded, response | {"peer_key": fields["peer_key"]})

    async def delete_document(self, document_id: str) -> answers.DeleteDocumentResponse:
        """Remove a document from search, and retract what only it supported. Its file is kept."""
        response = await self._call("DeleteDocument", {"document_id": document_id})
        return to_dataclass(answers.DeleteDocumentResponse, response)

    async def documents(
        self,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        status: str | None = None,
        include_descendants: bool = False,
        filter: Filter | None = None,  # noqa: A002 (the API's name)
        key_contains: str | None = None,
        newest_first: bool = False,
    ) -> AsyncIterator[answers.Document]:
        """Iterate over the documents that the reader may see, by default oldest first."""
        fields = self._scope_and_peer(scope_path, peer_key) | {"filter": filter}
        fields |= {"include_descendants": include_descendants, "key_contains": key_contains}
        fields |= {"newest_first": newest_first or None}
        async for item in self._paginate("ListDocuments", fields | {"status": status}):
            yield to_dataclass(answers.Document, item)

    async def document(
        self, document_id: str, *, peer_key: str | None = None, check_downloads: bool = False
    ) -> answers.GetDocumentResponse:
        """Return a document's status, its versions and its statements, without waiting.

        check_downloads: give a `download_refusal` for each version that the reader cannot download.
        """
        fields: Json = {"document_id": document_id, "peer_key": self._reader(peer_key)}
        fields |= {"check_downloads": check_downloads or None}
        return to_dataclass(answers.GetDocumentResponse, await self._call("GetDocument", fields))

    async def chunks(
        self, document_id: str, *, peer_key: str | None = None, from_chunk_id: str | None = None
    ) -> AsyncIterator[answers.Chunk]:
        """Iterate over a document's text as search has it: in chunks, and masked.

        from_chunk_id: start at this chunk, such as one that a search found.
        """
        fields = {"document_id": document_id, "peer_key": self._reader(peer_key)}
        async for item in self._paginate("ListChunks", fields | {"from_chunk_id": from_chunk_id}):
            yield to_dataclass(answers.Chunk, item)

    async def download_document(
        self, document_id: str, *, version: int | None = None, peer_key: str | None = None
    ) -> bytes:
        """Return a version's file: by default the newest, or the one in search if that failed."""
        fields = {"document_id": document_id, "peer_key": self._reader(peer_key)}
        return await self._download("DownloadDocument", fields | {"version": version})

    async def restore_document(
        self, document_id: str, *, version: int | None = None, peer_key: str | None = None
    ) -> Uploaded:
        """Store a version again as the newest. With no `version`, read the one in search again."""
        fields = {"document_id": document_id, "peer_key": self._reader(peer_key)}
        response = await self._call("RestoreVersion", fields | {"version": version})
        return to_dataclass(Uploaded, response | {"peer_key": fields["peer_key"]})

    async def reread_documents(
        self, *, stored_before: Time | None = None, preview: bool = False
    ) -> int:
        """Have all of the Account's documents read again, and return how many. It needs an admin.

        Each is extracted again, at a model's cost. `preview` only counts them.
        """
        fields = {"stored_before": stored_before, "preview": preview}
        count, token = 0, None
        while token != "":
            page = await self._call("RereadDocuments", fields | {"page_token": token})
            count, token = count + page["document_count"], page["next_page_token"]
        return count


def _open_binary(file: str | PathLike[str] | bytes) -> BinaryIO:
    return BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb")
