"""The blob backend for S3, through the minio client. The S3 connector reads through it too."""

import logging
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, cast
from urllib.parse import unquote, urlsplit

import urllib3
from minio import Minio
from minio.credentials.providers import Provider
from minio.datatypes import Object
from minio.error import MinioException, S3Error

from memhouse_blobs.http_pool import http_pool
from memhouse_blobs.store import PIECE_BYTES

log = logging.getLogger(__name__)

PART_BYTES = 8 * 2**20  # one part is in memory at a time
PERMISSION_ERROR_CODES = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch")
# A bucket without versions needs neither that permission nor that call.
CANNOT_LIST_VERSIONS = ("AccessDenied", "NotImplemented", "MethodNotAllowed")
# A host of AWS's that begins with a bucket. A VPC endpoint's own name begins with "bucket.vpce-".
AWS_VIRTUAL_HOST = re.compile(
    r"(?!bucket\.vpce-)(.+?)\.((?:bucket\.vpce-[^.]+\.)?s3(?:[.-][\w.-]+)?\.amazonaws\.com(?:\.cn)?)"
)


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except S3Error as error:
        if error.code == "NoSuchKey":
            raise FileNotFoundError from None
        if error.code == "NoSuchBucket":
            raise NotADirectoryError from None
        raise (PermissionError if error.code in PERMISSION_ERROR_CODES else OSError)(
            error.code
        ) from None
    except (MinioException, urllib3.exceptions.HTTPError, SyntaxError) as error:  # or broken XML
        raise OSError(type(error).__name__) from None


def locate(url: str, *, virtual_hosted: bool = False) -> tuple[str, str, str]:
    """Split a URL into its server, its bucket and its folder."""
    parts = urlsplit(url)
    path = unquote(parts.path).strip("/")
    default_port = ":443" if parts.scheme == "https" else ":80"
    if aws := AWS_VIRTUAL_HOST.fullmatch(parts.netloc.lower().removesuffix(default_port)):
        server, bucket = aws[2], aws[1]
    elif virtual_hosted:
        bucket, _, server = parts.netloc.partition(".")
    else:
        server, (bucket, _, path) = parts.netloc, path.partition("/")
    if not bucket or not server:
        raise ValueError("The URL names no bucket.")
    return server, bucket, path


class S3Bucket:
    """The objects under one prefix of a bucket. Every failure is raised as an `OSError`."""

    def __init__(
        self,
        url: str,
        access_key: str | None,
        secret_key: str | None,
        region: str | None,
        *,
        credentials: Provider | None = None,
        virtual_hosted: bool = False,
    ) -> None:
        """`url` is http(s)://HOST/BUCKET/PREFIX, or with `virtual_hosted`, BUCKET.HOST/PREFIX.

        With neither keys nor `credentials`, calls are anonymous. Raises ValueError for a bad URL.
        """
        server, self._bucket, folder = locate(url, virtual_hosted=virtual_hosted)
        self._prefix = f"{folder}/" if folder else ""
        # A redirect would lead to a host that nobody configured.
        retries = urllib3.Retry(total=2, redirect=0, backoff_factor=0.1)
        self._client = Minio(
            server,
            access_key,
            secret_key,
            secure=urlsplit(url).scheme == "https",
            region=region,
            http_client=http_pool(url, retries, read_seconds=60),
            credentials=credentials,
        )
        if virtual_hosted:  # AWS's hosts are always called so
            self._client.enable_virtual_style_endpoint()  # type: ignore[no-untyped-call]

    def put(self, name: str, content: IO[bytes], size: int) -> None:
        with _as_os_errors():
            self._client.put_object(
                self._bucket,
                self._prefix + name,
                cast(BinaryIO, content),
                size,
                part_size=PART_BYTES,
                num_parallel_uploads=1,
            )

    def pieces(self, name: str) -> Generator[bytes, None, None]:
        with (
            _as_os_errors(),
            self._client.get_object(self._bucket, self._prefix + name) as response,
        ):
            yield from response.stream(PIECE_BYTES, decode_content=False)

    def delete(self, name: str) -> None:
        """Delete every version of the object, or fail."""
        key = self._prefix + name
        with _as_os_errors():
            # Not `remove_object`, which drops the header that tells of a versioned bucket.
            answer = self._client._execute("DELETE", self._bucket, key)
            try:
                self._delete_versions(key)
            except S3Error as error:
                if answer.headers.get("x-amz-delete-marker") == "true":
                    log.warning(
                        "The bucket keeps a deleted file's versions (%s). Deleting them needs "
                        "s3:ListBucketVersions, s3:DeleteObjectVersion and no Object Lock",
                        error.code,
                    )
                    raise
                if error.code not in CANNOT_LIST_VERSIONS:
                    raise

    def _delete_versions(self, key: str) -> None:
        found = self._client.list_objects(self._bucket, key, recursive=True, include_version=True)
        for version in [each.version_id for each in found if each.object_name == key]:
            self._client.remove_object(self._bucket, key, version or "null")

    def objects(self, after: str | None) -> Iterator[tuple[str, Object]]:
        """Yield each object with its name under the prefix, in the bucket's order."""
        start = self._prefix + after if after else None
        with _as_os_errors():
            for each in self._client.list_objects(
                self._bucket, self._prefix, recursive=True, start_after=start
            ):
                yield str(each.object_name).removeprefix(self._prefix), each
