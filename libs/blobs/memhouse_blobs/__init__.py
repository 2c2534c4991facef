"""Original bytes, kept in a folder or an S3 bucket under their hash."""
