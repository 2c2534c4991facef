"""Generated from protos/memhouse/ingest by `make protos`."""
