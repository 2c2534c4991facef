"""The wire formats of messages and errors in gRPC and JSON, shared by the client and servers."""
