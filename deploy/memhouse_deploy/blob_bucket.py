"""The S3 bucket that the settings name."""

from minio.credentials.providers import Provider

from memhouse_blobs.aws_credentials import NoCredentials, standard_chain
from memhouse_blobs.http_pool import InvalidProxy
from memhouse_blobs.s3 import S3Bucket
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings


def blob_bucket(url: str, settings: Settings) -> S3Bucket:
    is_virtual = settings.blob_s3_virtual_hosted
    try:
        return S3Bucket(
            url,
            settings.blob_s3_access_key,
            settings.blob_s3_secret_key,
            settings.blob_s3_region,
            credentials=_chain_unless_keys(settings),
            virtual_hosted=is_virtual,
        )
    except InvalidProxy as error:
        raise CommandFailed(str(error)) from None
    except ValueError:
        form = "https://BUCKET.HOST/PREFIX" if is_virtual else "https://HOST/BUCKET/PREFIX"
        raise CommandFailed(f"MEMHOUSE_BLOB_S3_URL must be {form}.") from None


def _chain_unless_keys(settings: Settings) -> Provider | None:
    if settings.blob_s3_access_key or settings.blob_s3_secret_key:
        settings.required("blob_s3_access_key", "the bucket's secret key needs it")
        settings.required("blob_s3_secret_key", "the bucket's access key needs it")
        return None
    try:
        return standard_chain()
    except NoCredentials as error:
        raise CommandFailed(
            f"The bucket has no credentials: MEMHOUSE_BLOB_S3_ACCESS_KEY is not set, and {error}."
        ) from None
