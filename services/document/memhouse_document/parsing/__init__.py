"""Turns a file into chunks, in a child process with limits on time and memory."""
