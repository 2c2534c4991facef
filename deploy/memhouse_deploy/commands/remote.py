"""One call from the terminal to a running deployment."""

from collections.abc import Mapping
from typing import Any

from google.protobuf.message import Message

from memhouse.errors import Unavailable
from memhouse_deploy.embedded.data_dir import DataDir, with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_rpc import limits
from memhouse_rpc.catalogue import METHODS
from memhouse_rpc.channels import Channels
from memhouse_rpc.json_codec import from_json, to_json

Answer = dict[str, Any]


async def ask(
    channels: Channels, credential: str, request: type[Message], fields: Mapping[str, object]
) -> Answer:
    """The fields and the answer are spelt as in REST."""
    message = request()
    from_json(dict(fields), message)
    limits.enforce(message)
    return to_json(await channels.call(message, METHODS[request].response, credential))


async def call(settings: Settings, key: str, request: type[Message], /, **fields: object) -> Answer:
    """`key` names the setting that holds the credential."""
    found, service = with_client_file(settings), METHODS[request].owner
    if not found.addresses:
        raise CommandFailed(
            f"No stack has run in {DataDir.of(settings).path}: start `memhouse up`, "
            f"or set MEMHOUSE_DATA_DIR or MEMHOUSE_{service.upper()}_ADDRESS."
        )
    address = found.required(f"{service}_address", f"it says where the {service} service is")
    credential = found.required(key, "this command needs that credential")
    channels = Channels({service: address})
    try:
        return await ask(channels, credential, request, fields)
    except Unavailable:
        raise CommandFailed(
            f"The {service} service at {address} is unavailable: is `memhouse up` running?"
        ) from None
    finally:
        await channels.close()
