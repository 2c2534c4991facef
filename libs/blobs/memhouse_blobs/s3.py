"""The blob backend for S3, through the minio client. The S3 connector reads through it too."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, cast
from urllib.parse import unquote, urlsplit

import urllib3
from minio import Minio
from minio.datatypes import Object
from minio.error import MinioException, S3Error

from memhouse_blobs.store import PIECE_BYTES

PART_BYTES = 8 * 2**20  # one part is in memory at a time
PERMISSION_ERROR_CODES = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch")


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


class S3Bucket:
    """The objects under one prefix of a bucket. Every failure is raised as an `OSError`."""

    def __init__(
        self, url: str, access_key: str | None, secret_key: str | None, region: str | None
    ) -> None:
        """`url` is http(s)://HOST/BUCKET/PREFIX. Raises ValueError if it names no bucket."""
        parts = urlsplit(url)
        self._bucket, _, folder = unquote(parts.path).strip("/").partition("/")
        if not self._bucket:
            raise ValueError("The URL names no bucket.")
        self._prefix = f"{folder}/" if folder else ""
        # A redirect would lead to a host that nobody configured.
        retries = urllib3.Retry(total=2, redirect=0, backoff_factor=0.1)
        timeout = urllib3.Timeout(connect=5, read=60)
        self._client = Minio(
            parts.netloc,
            access_key,
            secret_key,
            secure=parts.scheme == "https",
            region=region,
            http_client=urllib3.PoolManager(maxsize=10, retries=retries, timeout=timeout),
        )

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
        with _as_os_errors():
            self._client.remove_object(self._bucket, self._prefix + name)

    def objects(self, after: str | None) -> Iterator[tuple[str, Object]]:
        """Yield each object with its name under the prefix, in the bucket's order."""
        start = self._prefix + after if after else None
        with _as_os_errors():
            for each in self._client.list_objects(
                self._bucket, self._prefix, recursive=True, start_after=start
            ):
                yield str(each.object_name).removeprefix(self._prefix), each
