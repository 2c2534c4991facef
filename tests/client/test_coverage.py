"""Every REST route has a typed method, unless only operators and curators need it."""

import ast
from pathlib import Path

from memhouse import errors
from memhouse.client import methods
from memhouse.client.base_client import PAGE_SIZE
from memhouse.wire.catalogue import BY_NAME
from memhouse.wire.json_codec import from_json
from memhouse.wire.routes import ROUTES
from memhouse.wire.status import STATUSES

# The command line and the console serve these, and a script can use `call` and `each`.
OPERATOR_ONLY = """
    CreateAccount CreateFirstPerson CreatePerson ListPeople UpdatePerson DeletePerson
    CreateConnector ListConnectors GetConnector UpdateConnector SyncConnector DeleteConnector
    ListConnectorFiles
    ListReviews Decide DecideBatch PreviewReader ListRules SetRule RetireRule SetConsentPolicy
    ExportAccount ImportAccount BackfillNotes VerifyAudit CheckNames
    ListLanes ListCircuits ListFailedRuns Requeue Sweep Reconcile Rebuild ListIndexes
    Dream ListDreams GetDream VerifyStatements ListVerifications GetVerification
    ListModelRoles SetModelRole ResetModelRole CheckModels GetUsage SetBudget
"""


PAGING_AND_WAITING = {"page_size", "page_token", "wait"}
# The other fields that no method has an argument for.
WITHOUT_AN_ARGUMENT = {
    "IngestBatch": {"maintenance_plan"},
    "ListErasures": {"newest_first"},
    "ListPeers": {"contains", "peer_keys"},
    "ListReadableScopes": {"contains"},
    "ListScopes": {"scope_id", "scope_path", "contains", "only_private", "only_shared", "by_path"},
    "SetScopeAccess": {"add_member_keys", "remove_member_keys"},
    "UpdatePeer": {"preview"},
    "UploadDocument": {"priority", "end"},
}


def names_by_rpc():
    """For each RPC that a method calls: the arguments and the strings of those methods."""
    found = {}
    for source in Path(methods.__file__).parent.glob("*.py"):
        for method in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            nodes = list(ast.walk(method)) if isinstance(method, ast.AsyncFunctionDef) else []
            names = {node.arg for node in nodes if isinstance(node, ast.arg)}
            names |= {node.value for node in nodes if isinstance(node, ast.Constant)}
            for rpc in names & BY_NAME.keys():
                found.setdefault(rpc, set()).update(names)
    return found


def test_each_field_has_an_argument_or_is_listed():
    missing = {
        rpc: {*BY_NAME[rpc].descriptor.input_type.fields_by_name} - names - PAGING_AND_WAITING
        for rpc, names in names_by_rpc().items()
    }
    assert {rpc: fields for rpc, fields in missing.items() if fields} == WITHOUT_AN_ARGUMENT


def test_every_list_takes_the_clients_page_size():
    for route in ROUTES:
        if "page_size" in route.method.descriptor.input_type.fields_by_name:
            from_json({"page_size": PAGE_SIZE}, route.method.request())


def test_each_route_has_a_method_or_is_listed_as_an_operators():
    routes = {route.method.descriptor.name for route in ROUTES}
    assert routes - names_by_rpc().keys() == set(OPERATOR_ONLY.split())


def test_each_error_that_a_server_sends_has_its_class():
    assert set(errors.BY_CODE.values()) == set(STATUSES)
