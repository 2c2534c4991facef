"""Generated from protos/memhouse/document/v1 by `make protos`."""
