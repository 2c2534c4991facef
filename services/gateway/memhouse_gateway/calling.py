"""An RPC by its name, with its fields and its answer spelt as in REST."""

from typing import Any

from memhouse.wire.catalogue import BY_NAME
from memhouse.wire.json_codec import request_of, to_json
from memhouse_rpc.channels import Channels


async def call(
    channels: Channels, credential: str, rpc: str, /, **fields: object
) -> dict[str, Any]:
    method = BY_NAME[rpc]
    request = request_of(method.request, fields)
    return to_json(await channels.call(request, method.response, credential))
