"""File name rules for uploading a folder: which files to skip, and how to spell their keys."""

import os


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # the second is an Office lock file


def as_text(path: str | os.PathLike[str]) -> str:
    """Decode a path. Bytes that are not valid UTF-8 become backslash escapes."""
    return os.fsencode(path).decode(errors="backslashreplace")
