"""The memhouse API: messages and gRPC stubs generated from the protos."""
