"""Generated from protos/memhouse/api/v1 by `make protos`."""
