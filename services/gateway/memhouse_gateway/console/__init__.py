"""The web console, for signed-in people."""
