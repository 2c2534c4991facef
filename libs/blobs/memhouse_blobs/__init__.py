"""Blob storage in a local folder or an S3 bucket, and the encryption of exports."""
