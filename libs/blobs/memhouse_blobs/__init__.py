"""Blob storage for documents' original bytes, in a local folder or an S3 bucket."""
