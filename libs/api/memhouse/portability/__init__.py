"""Generated from protos/memhouse/portability by `make protos`."""
