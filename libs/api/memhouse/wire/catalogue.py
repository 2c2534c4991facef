"""The gRPC services, and what the protos declare about each of their methods."""

from dataclasses import dataclass
from functools import cache

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from memhouse.admin.v1 import admin_pb2, models_pb2, operations_pb2, people_pb2
from memhouse.api.v1 import options_pb2
from memhouse.document.v1 import connector_pb2, document_pb2
from memhouse.governance.v1 import (
    dream_pb2,
    erasure_pb2,
    governance_pb2,
    review_pb2,
    sharing_pb2,
    subject_pb2,
)
from memhouse.ingest.v1 import directory_pb2, ingest_pb2
from memhouse.portability.v1 import portability_pb2
from memhouse.projection.v1 import projection_pb2

DEFAULT_TIMEOUT_SECONDS = 30
MAX_MESSAGE_BYTES = 128 * 2**20  # a search can return 100 messages of 1 MiB
MAX_REQUEST_BYTES = 64 * 2**20
CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.enable_http_proxy", 0),
]

SERVICES: dict[str, ServiceDescriptor] = {
    name: service
    for module in (
        ingest_pb2,
        directory_pb2,
        document_pb2,
        connector_pb2,
        governance_pb2,
        review_pb2,
        subject_pb2,
        sharing_pb2,
        erasure_pb2,
        dream_pb2,
        projection_pb2,
        portability_pb2,
        admin_pb2,
        people_pb2,
        operations_pb2,
        models_pb2,
    )
    for name, service in module.DESCRIPTOR.services_by_name.items()
}


@dataclass(frozen=True)
class Method:
    descriptor: MethodDescriptor
    owner: str  # the service that hosts it, such as "ingest"
    path: str
    request: type[Message]
    response: type[Message]
    call: options_pb2.Call

    @property
    def is_public(self) -> bool:
        return options_pb2.PERMISSION_SIGN_IN in self.call.allow

    @property
    def timeout(self) -> int:
        return self.call.timeout_seconds or DEFAULT_TIMEOUT_SECONDS


def owner_of(service: ServiceDescriptor) -> str:
    return service.full_name.split(".")[1]


@cache
def methods_of(service: ServiceDescriptor) -> tuple[Method, ...]:
    return tuple(
        Method(
            descriptor=method,
            owner=owner_of(service),
            path=f"/{service.full_name}/{method.name}",
            request=GetMessageClass(method.input_type),
            response=GetMessageClass(method.output_type),
            call=method.GetOptions().Extensions[options_pb2.call],
        )
        for method in service.methods
    )


METHODS: dict[type[Message], Method] = {
    method.request: method for service in SERVICES.values() for method in methods_of(service)
}
BY_NAME = {method.descriptor.name: method for method in METHODS.values()}
