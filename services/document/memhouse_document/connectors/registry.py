"""The kinds of source. A new one needs an entry here, and a value of `SourceKind` in the proto."""

from collections.abc import Callable

from memhouse_document.connectors.folder import open_folder
from memhouse_document.connectors.s3 import open_s3
from memhouse_document.connectors.source import Source, SourceConfig
from memhouse_rpc.allowlist import Allowlist
from memhouse_store.clock import Clock

# An opener reads nothing yet. It raises NotAllowed if the operator has not allowed what the
# connector names, and InvalidArgument if a field is malformed.
SOURCE_OPENERS: dict[str, Callable[[SourceConfig, Allowlist, Clock], Source]] = {
    "folder": open_folder,
    "s3": open_s3,
}
