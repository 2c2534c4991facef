"""The REST routes, as the protos declare them."""

import re
from dataclasses import dataclass

from memhouse.wire.catalogue import METHODS, Method


@dataclass(frozen=True)
class RestRoute:
    method: Method
    verb: str
    path: str

    @property
    def has_body(self) -> bool:
        return self.verb in ("POST", "PUT", "PATCH")

    @property
    def path_fields(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def pattern(self) -> str:
        """A Peer's key may hold a slash."""
        return self.path.replace("{peer_key}", "{peer_key:path}")

    @property
    def status(self) -> int:
        return self.method.call.status or 200


ROUTES = tuple(
    RestRoute(method, *method.call.route.split())
    for method in METHODS.values()
    if method.call.route
)
