"""A prefix of an S3 bucket."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from memhouse_blobs.s3 import S3Bucket
from memhouse_document.connectors.source import File


@dataclass(frozen=True)
class S3Source:
    bucket: S3Bucket

    def files(self, after: str | None) -> Iterator[File]:
        for name, found in self.bucket.objects(after):
            if name and not name.endswith("/"):  # consoles make such objects to stand for folders
                # An ETag is no hash of the content. It only says when to read and hash again.
                fingerprint = f"{found.size} {found.etag} {found.last_modified}"
                yield File(name, name, fingerprint, found.size or 0, found.last_modified)

    def pieces(self, file: File) -> Generator[bytes, None, None]:
        return self.bucket.pieces(file.cursor)
