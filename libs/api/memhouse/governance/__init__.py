"""Generated from protos/memhouse/governance by `make protos`."""
