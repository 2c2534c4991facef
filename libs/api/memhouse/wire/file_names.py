"""Which of a folder's files become documents, and how their names become keys."""

import os


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # the second is an Office lock file


def as_text(path: str | os.PathLike[str]) -> str:
    """A name that is not UTF-8 keeps its bytes, as escapes."""
    return os.fsencode(path).decode(errors="backslashreplace")
