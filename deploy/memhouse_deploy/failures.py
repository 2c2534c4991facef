"""How a command fails."""

WHICH_SESSION = "Several conversations have this name. Say whose with --with KEY, or add --group."


class CommandFailed(Exception):
    """Its message is one sentence for the terminal, with no traceback."""


class ServerAway(CommandFailed):
    """PostgreSQL or NATS does not answer, which may pass by itself."""

    def __init__(self, server: str, message: str) -> None:
        super().__init__(message)
        self.server = server


def cannot_listen(address: str, setting: str) -> CommandFailed:
    return CommandFailed(
        f"Cannot listen on {address} (MEMHOUSE_{setting.upper()}): the port is taken or not ours."
    )
