"""The document service: stores uploaded files, parses them into chunks, and syncs connectors."""
