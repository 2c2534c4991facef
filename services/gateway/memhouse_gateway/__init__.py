"""The REST gateway: translates HTTP to gRPC, with no database and no rules of its own."""
