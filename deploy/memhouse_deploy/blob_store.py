"""The deployment's blob store, from its settings."""

from memhouse_blobs.folder import FolderBackend
from memhouse_blobs.s3 import S3Bucket
from memhouse_blobs.store import BlobStore
from memhouse_deploy.embedded.data_dir import DataDir
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings


def blob_store(settings: Settings) -> BlobStore:
    if not settings.blob_s3_url:
        return BlobStore(FolderBackend(settings.blob_dir or DataDir.of(settings).path / "blobs"))
    access_key = settings.required("blob_s3_access_key", "the bucket needs it")
    secret_key = settings.required("blob_s3_secret_key", "the bucket needs it")
    try:
        return BlobStore(
            S3Bucket(settings.blob_s3_url, access_key, secret_key, settings.blob_s3_region)
        )
    except ValueError:
        raise CommandFailed("MEMHOUSE_BLOB_S3_URL must be https://HOST/BUCKET/PREFIX.") from None
