"""Generated from protos/memhouse/document by `make protos`."""
