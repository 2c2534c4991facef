"""Scope paths, and the ids that derive from them."""

from functools import lru_cache
from uuid import UUID, uuid5

from memhouse.errors import InvalidArgument
from memhouse.wire import names
from memhouse_store.ids import as_uuid

ROOT = "/"
MAX_LEVELS = 32
MAX_LEVEL_CHARS = 256


def parse(path: str, field: str = "scope_path") -> str:
    """Validate a path, and return it without a trailing slash."""
    if not path.startswith("/"):
        raise InvalidArgument(f"{field} must start with a slash, as in /support/emea.", field)
    if path == ROOT:
        return ROOT
    levels = path[1:].removesuffix("/").split("/", MAX_LEVELS)
    if len(levels) > MAX_LEVELS:
        raise InvalidArgument(f"{field} may have at most {MAX_LEVELS} levels.", field)
    if any(level.strip() in ("", ".", "..") for level in levels):
        raise InvalidArgument(f"{field} may not have a level that is empty, '.' or '..'.", field)
    if any(len(level) > MAX_LEVEL_CHARS for level in levels):
        raise InvalidArgument(
            f"A level of {field} may have at most {MAX_LEVEL_CHARS} characters.", field
        )
    return ROOT + "/".join(levels)


def lineage(path: str) -> list[str]:
    """Return the path and its ancestors, nearest first."""
    paths = [path]
    while paths[-1] != ROOT:
        paths.append(paths[-1].rpartition("/")[0] or ROOT)
    return paths


def descendant_prefix(path: str) -> str:
    return path.removesuffix("/") + "/"


def is_normal(path: str) -> bool:
    """Whether every level is in the normal form of `memhouse.wire.names`."""
    return path == ROOT or all(map(names.is_normal, path[1:].split("/")))


def fold(path: str) -> str:
    """Return the form that access decisions compare, in which a stored "/hr " is "/hr"."""
    if path.isascii() and path.isprintable() and " " not in path:
        return path
    return _fold_levels(path)


@lru_cache(4096)
def _fold_levels(path: str) -> str:
    # A level that folds to nothing gets a placeholder, or a grant on it would cover its parent.
    return "".join("/" + (names.fold(level) or "\ufffd") for level in path[1:].split("/"))


def covers(ancestor: str, path: str) -> bool:
    """Whether `path` is at or below `ancestor`, however either is spelled (see `fold`)."""
    if ancestor == ROOT:
        return True
    ancestor, path = fold(ancestor), fold(path)
    return path == ancestor or path.startswith(descendant_prefix(ancestor))


@lru_cache(4096)
def id_of(account_id: UUID, path: str) -> UUID:
    """A scope's id, which derives from its exact path and so needs no query."""
    return as_uuid(uuid5(account_id, path).bytes)
