"""The errors that stop a command, or a process that is starting."""


class CommandFailed(Exception):
    """A failure that the user can fix. Its message is printed as one line, with no traceback."""


class ServerUnavailable(CommandFailed):
    """PostgreSQL or NATS does not answer. It may come back, so `serve --wait` tries again."""

    def __init__(self, server: str, message: str) -> None:
        super().__init__(message)
        self.server = server


def cannot_listen(address: str, setting: str) -> CommandFailed:
    return CommandFailed(
        f"Cannot listen on {address} (MEMHOUSE_{setting.upper()}): the port is taken or not ours."
    )
