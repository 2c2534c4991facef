"""Opens a connector's source, if the operator allows what it names."""

from typing import Protocol

from memhouse_blobs.s3 import S3Bucket
from memhouse_document.connectors.folder import FolderSource
from memhouse_document.connectors.s3 import S3Source
from memhouse_document.connectors.source import Source
from memhouse_rpc.allowlist import Allowlist


class Place(Protocol):
    @property
    def location(self) -> str: ...
    @property
    def access_key_ref(self) -> str | None: ...
    @property
    def secret_key_ref(self) -> str | None: ...
    @property
    def region(self) -> str | None: ...


def open_source(kind: str, place: Place, allowlist: Allowlist) -> Source:
    """Raises NotAllowed, or ValueError for a place that is malformed. It reads nothing yet."""
    access_key = allowlist.secret(place.access_key_ref, "access_key_ref")
    secret_key = allowlist.secret(place.secret_key_ref, "secret_key_ref")
    if kind == "folder":
        return FolderSource(allowlist.folder(place.location, "location"))
    url = allowlist.url(place.location, "location")
    return S3Source(S3Bucket(url, access_key, secret_key, place.region or None))
