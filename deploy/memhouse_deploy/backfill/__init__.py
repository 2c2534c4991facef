"""Sends a history to the batch call, or counts what that would cost."""
