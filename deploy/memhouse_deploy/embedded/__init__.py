"""The servers that `memhouse up` provides, and their data directory."""
