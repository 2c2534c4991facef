"""Tells a failure of a release 0.1.0 replica from a failure of today's code.

During an upgrade, such a replica understands neither the new schema nor a new job's token, and a
new one will soon take its place. Whatever error it gives is an outage, which must not use up the
few tries that a job gets after a bug.
"""

import grpc

from memhouse.wire.status import DETAILS_KEY

TRAILER = ("memhouse-checks-schema", "on")  # sent with every error, by every later release


def is_from_outdated_replica(failure: grpc.aio.AioRpcError) -> bool:
    keys = {key for key, _ in failure.trailing_metadata() or ()}
    return DETAILS_KEY in keys and TRAILER[0] not in keys
