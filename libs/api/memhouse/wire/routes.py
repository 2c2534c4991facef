"""The REST routes, as the protos declare them with the `google.api.http` option."""

import re
from dataclasses import dataclass

from memhouse.wire.catalogue import METHODS, Method


@dataclass(frozen=True)
class RestRoute:
    """An HTTP verb and path, and the RPC that serves them."""

    method: Method
    verb: str
    path: str
    has_body: bool

    @property
    def path_fields(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def pattern(self) -> str:
        """The path as Starlette matches it, in which a Peer's key may contain a slash."""
        return self.path.replace("{peer_key}", "{peer_key:path}")

    @property
    def status(self) -> int:
        return self.method.call.status or 200


ROUTES = tuple(
    RestRoute(method, *method.call.route) for method in METHODS.values() if method.call.route
)
