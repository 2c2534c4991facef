"""Commits what extraction proposed for a message or a document version, through the gates."""
