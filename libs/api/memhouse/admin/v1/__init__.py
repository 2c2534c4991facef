"""Generated from protos/memhouse/admin/v1 by `make protos`."""
