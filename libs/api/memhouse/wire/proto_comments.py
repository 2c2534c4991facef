"""The comments in the protos, by the full name of what they describe."""

from functools import cache
from importlib.resources import files

from google.protobuf.descriptor_pb2 import FileDescriptorSet

MESSAGE, SERVICE, MEMBER = 4, 6, 2  # field numbers in descriptor.proto


@cache
def comments() -> dict[str, str]:
    """Map the full name of each message, field, service and RPC to its leading comment."""
    found = {}
    protos = FileDescriptorSet.FromString(
        files("memhouse").joinpath("descriptors.binpb").read_bytes()
    )
    for proto in protos.file:
        comment_at = {
            tuple(location.path): location.leading_comments
            for location in proto.source_code_info.location
        }
        owners = [
            *(
                (MESSAGE, n, m.name, [f.name for f in m.field])
                for n, m in enumerate(proto.message_type)
            ),
            *(
                (SERVICE, n, s.name, [m.name for m in s.method])
                for n, s in enumerate(proto.service)
            ),
        ]
        for kind, number, name, members in owners:
            found[f"{proto.package}.{name}"] = comment_at[kind, number]
            for index, member in enumerate(members):
                found[f"{proto.package}.{name}.{member}"] = comment_at[kind, number, MEMBER, index]
    return {name: " ".join(comment.split()) for name, comment in found.items() if comment}
