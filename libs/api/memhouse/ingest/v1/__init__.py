"""Generated from protos/memhouse/ingest/v1 by `make protos`."""
