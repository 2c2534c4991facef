"""Generated from protos/memhouse/governance/v1 by `make protos`."""
