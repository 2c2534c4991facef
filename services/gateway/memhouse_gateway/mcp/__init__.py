"""Memory as MCP tools, at `/mcp` and over stdio."""
