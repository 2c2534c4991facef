"""Moves statements out of their conversations to every reader, and back."""
