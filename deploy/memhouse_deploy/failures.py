"""How a command fails."""


class CommandFailed(Exception):
    """Its message is one sentence for the terminal, with no traceback."""
