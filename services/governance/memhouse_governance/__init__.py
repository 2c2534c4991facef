"""The governance service: the gates, and the only writer of knowledge."""
