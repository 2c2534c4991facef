"""Generated from protos/memhouse/api by `make protos`."""
