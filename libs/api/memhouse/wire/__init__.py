"""How messages and errors are spelt in gRPC and in JSON, for the client and the servers alike."""
