"""Generated from protos/memhouse/projection by `make protos`."""
