"""The deployment's blob store, from its settings."""

from memhouse_blobs.folder import FolderBackend
from memhouse_blobs.store import BlobStore
from memhouse_deploy.embedded.data_dir import DataDir
from memhouse_deploy.settings import Settings


def blob_store(settings: Settings) -> BlobStore:
    if not settings.blob_s3_url:
        return BlobStore(FolderBackend(settings.blob_dir or DataDir.of(settings).path / "blobs"))
    from memhouse_deploy.blob_bucket import blob_bucket  # it loads the S3 client

    return BlobStore(blob_bucket(settings.blob_s3_url, settings))
