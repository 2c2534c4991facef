"""Turns a file into chunks, in a process apart from the one that serves."""
