"""The RPCs for an Account's models, usage and budget."""

from dataclasses import dataclass

from sqlalchemy import text

from memhouse.admin.v1 import models_pb2 as pb
from memhouse.errors import InvalidArgument
from memhouse_admin.models import usage
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_models import health_checks
from memhouse_models.endpoints import ModelConfig, ModelRole
from memhouse_models.gateway import ModelGateway
from memhouse_rpc.allowlist import REMEDIES, NotAllowed
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import enum_number, enum_word
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.database import Store
from memhouse_store.unit_of_work import UnitOfWork

CHOICES = text("SELECT * FROM admin.published_model_roles ORDER BY role")
CHOOSE = text("""
    INSERT INTO admin.model_roles (role, provider, model, base_url, api_key_ref, context_tokens)
    VALUES (:role, :provider, :model, :base_url, :api_key_ref, :context_tokens)
    ON CONFLICT (account_id, role) DO UPDATE
    SET (provider, model, base_url, api_key_ref, context_tokens) = (
        excluded.provider, excluded.model, excluded.base_url, excluded.api_key_ref,
        excluded.context_tokens)
""")
RESET = text("DELETE FROM admin.model_roles WHERE role = :role")
SET_BUDGET = text("UPDATE admin.accounts SET daily_tokens = :daily_tokens")


def _fault(request: pb.SetModelRoleRequest, config: ModelConfig) -> tuple[str, str] | None:
    """Return the field at fault, and what is wrong with it."""
    if request.provider == pb.PROVIDER_LOCAL:
        named = [name for name in ("model", "base_url", "api_key_ref") if getattr(request, name)]
        return (named[0], "does not apply to the local provider") if named else None
    if not request.model:
        return "model", "is required"
    if not request.base_url:
        if not config.defaults[ModelRole(enum_word(pb.ModelRole, request.role))].base_url:
            return "base_url", "is required, as the deployment has no endpoint for this role"
        return ("api_key_ref", "needs a base_url") if request.api_key_ref else None
    try:
        config.allowlist.url(request.base_url, "base_url")
        if request.api_key_ref:
            config.allowlist.reference(request.api_key_ref, "api_key_ref")
    except NotAllowed as refusal:
        return refusal.field, REMEDIES[refusal.error_class]
    return None


@dataclass(frozen=True)
class ModelService:
    store: Store
    gateway: ModelGateway

    async def ListModelRoles(
        self, request: pb.ListModelRolesRequest, caller: Caller
    ) -> pb.ListModelRolesResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(CHOICES)
        return pb.ListModelRolesResponse(
            roles=[pb.ModelChoice(**usage.with_enum_numbers(row)) for row in rows]
        )

    async def SetModelRole(
        self, request: pb.SetModelRoleRequest, caller: Caller
    ) -> pb.SetModelRoleResponse:
        if fault := _fault(request, self.gateway.config):
            raise InvalidArgument(f"{fault[0]} {fault[1]}.", fault[0])
        words = {
            "role": enum_word(pb.ModelRole, request.role),
            "provider": enum_word(pb.Provider, request.provider),
        }
        optional = ("model", "base_url", "api_key_ref", "context_tokens")
        async with self.store.unit_of_work(caller.account_id) as uow:
            await uow.execute(CHOOSE, **words, **{n: getattr(request, n) or None for n in optional})
            await _commit_change(uow, caller, "model.chosen", words)
        return pb.SetModelRoleResponse()

    async def ResetModelRole(
        self, request: pb.ResetModelRoleRequest, caller: Caller
    ) -> pb.ResetModelRoleResponse:
        role = enum_word(pb.ModelRole, request.role)
        async with self.store.unit_of_work(caller.account_id) as uow:
            await uow.execute(RESET, role=role)
            await _commit_change(uow, caller, "model.reset", {"role": role})
        return pb.ResetModelRoleResponse()

    async def CheckModels(
        self, request: pb.CheckModelsRequest, caller: Caller
    ) -> pb.CheckModelsResponse:
        found = await health_checks.of_account(self.gateway, caller.account_id)
        return pb.CheckModelsResponse(
            checks=[
                pb.ModelCheck(
                    role=enum_number(pb.ModelRole, check.role),
                    summary=check.summary,
                    error_class=check.error_class,
                )
                for check in found
            ]
        )

    async def GetUsage(self, request: pb.GetUsageRequest, caller: Caller) -> pb.GetUsageResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            return await usage.by_day(uow, request.days)

    async def SetBudget(self, request: pb.SetBudgetRequest, caller: Caller) -> pb.SetBudgetResponse:
        budget = {
            "daily_tokens": request.daily_tokens if request.HasField("daily_tokens") else None
        }
        async with self.store.unit_of_work(caller.account_id) as uow:
            await uow.execute(SET_BUDGET, **budget)
            await _commit_change(uow, caller, "budget.set", budget)
        return pb.SetBudgetResponse()


async def _commit_change(uow: UnitOfWork, caller: Caller, action: str, detail: Detail) -> None:
    await queue.resume(uow)  # the cause of a pause may be gone
    if detail.get("role") == ModelRole.EMBEDDER:
        queue.enqueue_at_commit(uow, runs.singleton(caller.account_id, JobKind.REEMBED))
    uow.audit(AuditEntry(caller.actor, action, caller.account_id, detail=detail))
    await uow.commit()
