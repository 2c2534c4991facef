"""Every RPC, tried with every kind of caller. A new RPC needs a line in POLICY."""

from dataclasses import replace
from importlib.resources import files
from uuid import UUID, uuid4

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from memhouse.api.v1.options_pb2 import Call
from memhouse.wire.catalogue import METHODS, methods_of
from memhouse_admin.operations.operations_service import OperationsService
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Lease
from memhouse_rpc import server
from memhouse_rpc.health import Health
from memhouse_rpc.throttling import CallLimits
from memhouse_rpc.tokens import TokenSigner
from tests.support.deployment import OPERATOR_KEY, SIGNING_KEY
from tests.support.team import first_person, new_person

ROLES = ("reader", "member", "curator", "admin")
NOT_PROTOBUF = b"\xff"  # so a caller who is let in changes nothing


def people(least):
    return {f"{role} in person" for role in ROLES[ROLES.index(least) :]}


def holders(least):
    """An admin of less than the whole Account is as a curator."""
    roles = {*ROLES[ROLES.index(least) :], *(["scope's admin"] if least != "admin" else [])}
    return people(least) | {f"{role} key" for role in roles}


def runs(*kinds):
    return {f"{kind} run" for kind in kinds}


ANONYMOUS = None
POLICY = [
    (ANONYMOUS, "SignIn"),
    (holders("reader"), "GetIngestStatus Search GetContext ListKnowledge Explain GetHistory"),
    (holders("reader"), "GetDocument ListDocuments DownloadDocument ListReadableScopes"),
    (holders("reader"), "Ask"),
    (holders("reader"), "ListSessions ListMessages"),
    (holders("reader"), "ListChunks"),
    (holders("reader"), "ListTimeline"),
    (holders("member"), "Ingest IngestBatch Remember UploadDocument DeleteDocument"),
    (holders("member"), "NextQuestion AnswerQuestion"),
    (holders("member"), "BackfillNotes"),
    (holders("member"), "RestoreVersion"),
    (holders("admin"), "RereadDocuments"),
    (runs("document"), "AcceptMembers"),
    (holders("member") | runs("sync"), "WithdrawDocument AcceptVersion"),
    (holders("member") | people("reader"), "MakePrivate Correct Forget"),
    (holders("curator"), "ListRules"),
    (holders("admin"), "CreateKey ListKeys UpdateKey RotateKey RevokeKey ListPeople"),
    (
        holders("admin"),
        "ListPeers UpdatePeer ListScopes SetScopeAccess SetScopeSharing ExportPerson",
    ),
    (holders("admin"), "ListLanes ListFailedRuns Requeue Sweep Reconcile Rebuild ListIndexes"),
    (holders("admin"), "CreateConnector ListConnectors GetConnector UpdateConnector"),
    (holders("admin"), "SyncConnector DeleteConnector ListConnectorFiles"),
    (holders("admin"), "CreateWebhook ListWebhooks GetWebhook UpdateWebhook DeleteWebhook"),
    (holders("admin"), "RotateWebhookSecret SendWebhookTest"),
    (holders("admin"), "ListWebhookDeliveries RetryWebhookDeliveries"),
    (holders("admin"), "ListModelRoles SetModelRole ResetModelRole CheckModels GetUsage SetBudget"),
    (holders("admin") | {"operator"}, "VerifyAudit"),
    (holders("admin") | people("reader"), "Erase ListErasures"),
    (holders("admin") | people("reader") | {"receipt"}, "GetErasure"),
    (people("reader"), "SignOut GetSelf ChangePassword ListOwnKnowledge"),
    (people("reader"), "GiveConsent WithdrawConsent Contest Confirm Redact"),
    (runs("rebuild", "restore"), "RestoreChunks"),
    (people("curator"), "ListReviews Decide DecideBatch SetRule RetireRule PreviewReader"),
    (people("admin"), "CreatePerson UpdatePerson DeletePerson SetConsentPolicy"),
    ({"operator"}, "CreateAccount CreateFirstPerson ImportAccount"),
    (holders("admin"), "ExportAccount"),
    ({"exporter"}, "ReadBlob"),
    (runs("import"), "WriteBlob"),
    ({"provisioner"}, "EnsurePeer ApplyPreset"),
    (runs("extraction"), "CommitExtraction FindNearMessage"),
    (runs("sync"), "AcceptVersions"),
    (runs("document"), "IndexVersion StageSection CommitVersion"),
    (holders("admin"), "Dream ListDreams GetDream ListCircuits CheckNames"),
    (runs("dream"), "FindNeighbours CommitPass"),
    (holders("admin"), "VerifyStatements ListVerifications GetVerification"),
    (runs("verify"), "CommitVerdicts"),
    (runs("follow_up"), "Reindex"),
    (runs("erasure"), "PurgeCredentials PurgeIndexes PurgeDocuments"),
]
ALLOWED = {name: callers for callers, names in POLICY for name in names.split()}

RUNNING = """
    WITH job AS (INSERT INTO ledger.outbox (account_id, run_id, lane, priority, state, due_at)
                 VALUES ($1, $2, 'none', 'live', 'leased', 'infinity'))
    INSERT INTO ledger.runs (account_id, id, kind, lane, priority, state, attempt)
    VALUES ($1, $2, $3, 'none', 'live', 'running', 1)
"""


async def every_caller(site, account):
    signer, account_id = TokenSigner(SIGNING_KEY), UUID(account.id)
    ada = await first_person(site, account)
    callers = {
        "nobody": "",
        "forger": TokenSigner("another-" * 4).for_provisioning(account_id),
        "operator": OPERATOR_KEY,
        "provisioner": signer.for_provisioning(account_id),
        "exporter": signer.for_export(account_id),
        "receipt": signer.for_receipt(account_id, uuid4()),
        "denied key": (await account.with_key(("/", "admin"), ("/", "deny"))).key,
        "scope's admin key": (await account.with_key(("/team", "admin"))).key,
        "ended run": signer.for_job(Lease(account_id, uuid4(), 1, JobKind.EXTRACTION)),
    }
    for role in ROLES:
        pinned = {"peer_key": "ada", "pinned": True}  # which lends it nothing of Ada's
        callers[f"{role} key"] = (await account.with_key(("/", role), **pinned)).key
        callers[f"{role} in person"] = (await new_person(ada, role, ("/", role))).key
    for kind in JobKind:
        await site.pool.execute(RUNNING, account_id, run_id := uuid4(), kind)
        callers[f"{kind} run"] = signer.for_job(Lease(account_id, run_id, 1, kind))
    return callers


async def is_let_in(channel, method, who, credential):
    """An RPC that checks the lease itself does so after it has read the request."""
    body = b"" if method.call.fences_itself and who == "ended run" else NOT_PROTOBUF
    metadata = [("authorization", f"Bearer {credential}")] if credential else []
    with pytest.raises(grpc.aio.AioRpcError) as failure:
        await channel.unary_unary(method.path)(body, metadata=metadata)
    if failure.value.code() is grpc.StatusCode.INVALID_ARGUMENT:
        return True
    assert failure.value.code().name in ("UNAUTHENTICATED", "PERMISSION_DENIED", "ABORTED")
    return False


def test_every_rpc_in_the_protos_has_a_policy():
    protos = FileDescriptorSet.FromString((files("memhouse") / "descriptors.binpb").read_bytes())
    methods = [m for file in protos.file for service in file.service for m in service.method]
    declared = [method.name for method in methods if not method.options.deprecated]

    assert sorted(declared) == sorted(ALLOWED)
    assert len(declared) == len(METHODS)


async def test_every_rpc_lets_in_exactly_its_callers(site, idle_account):
    callers = await every_caller(site, idle_account)

    async with grpc.aio.insecure_channel(site.addresses["admin"]) as channel:
        for method in METHODS.values():
            let_in = {c[0] for c in callers.items() if await is_let_in(channel, method, *c)}
            name = method.descriptor.name
            assert (name, let_in) == (name, ALLOWED[name] or set(callers))


async def test_a_server_refuses_an_rpc_that_declares_no_callers(monkeypatch):
    def undeclared(service):
        return [replace(method, call=Call()) for method in methods_of(service)]

    monkeypatch.setattr(server, "methods_of", undeclared)

    with pytest.raises(TypeError, match="does not declare who may call it"):
        server.Server(Health(), CallLimits()).add(OperationsService(None, None), None, None)
