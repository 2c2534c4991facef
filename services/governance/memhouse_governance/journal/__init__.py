"""Writes changes to statements, each with its decision, lifecycle event and audit entry."""
