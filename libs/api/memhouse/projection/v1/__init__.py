"""Generated from protos/memhouse/projection/v1 by `make protos`."""
