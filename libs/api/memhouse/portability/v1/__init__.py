"""Generated from protos/memhouse/portability/v1 by `make protos`."""
