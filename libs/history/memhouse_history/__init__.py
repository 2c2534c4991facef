"""Reads other systems' exports: chats as messages, and memories as notes."""
