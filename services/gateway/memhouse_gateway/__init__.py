"""The gateway: translates REST, MCP and the console to gRPC. It has no database and no rules."""
