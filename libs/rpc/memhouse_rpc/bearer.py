"""Parses the Authorization header, which is the same in REST and gRPC."""

import re

from memhouse.errors import Unauthenticated

BEARER = re.compile(r"bearer +([!-~]{1,4096}) *", re.IGNORECASE | re.ASCII)


def bearer_credential(authorization: str) -> str:
    if found := BEARER.fullmatch(authorization):
        return found[1]
    raise Unauthenticated("Send a credential as `Authorization: Bearer KEY`.")
