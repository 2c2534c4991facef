"""Generated from protos/memhouse/admin by `make protos`."""
