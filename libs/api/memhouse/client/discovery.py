"""Finds the address and the key that a client uses when its caller does not give them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from memhouse.errors import InvalidArgument

Address = str | Mapping[str, str]


def find(address: Address | None, key: str | None, *, admin: bool) -> tuple[Address, str]:
    """Take each from the arguments, the environment or `memhouse up`'s client.json, in that order.

    A key from client.json is only ever sent to the stack that wrote that file.
    """
    name = "admin_key" if admin else "api_key"
    variable = f"MEMHOUSE_{name.upper()}"
    address = address or os.environ.get("MEMHOUSE_URL")
    key = key or os.environ.get(variable)
    if address and key:
        return address, key.strip()
    folder = os.environ.get("MEMHOUSE_DATA_DIR") or platformdirs.user_data_path("memhouse")
    try:
        local = json.loads((Path(folder).expanduser() / "client.json").read_bytes())
    except (OSError, ValueError):
        local = None
    if address and not (local and address == local["url"]):
        raise InvalidArgument(f"That address needs a key: pass one, or set {variable}.", "key")
    if not local:
        raise InvalidArgument(
            f"No stack has run in {folder}: start `memhouse up`, or set MEMHOUSE_DATA_DIR, "
            f"or MEMHOUSE_URL and {variable}.",
            "address",
        )
    return local["url"], (key or local[name]).strip()
