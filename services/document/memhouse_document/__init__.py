"""The document service: blobs, parsing, chunks and connectors."""
