"""Tries each role's model with a small call, and says what to fix."""

import asyncio
from contextlib import nullcontext
from dataclasses import dataclass, replace
from uuid import UUID

from memhouse_models import local_embedder
from memhouse_models.call_usage import CallUsage
from memhouse_models.chat import Prompt
from memhouse_models.downloads import DownloadError, spacy_model
from memhouse_models.endpoints import Endpoint, ModelConfig, ModelRole
from memhouse_models.failures import ModelFailure, TransientFailure, UnusableAnswer
from memhouse_models.gateway import ChatClient, Metered, ModelGateway
from memhouse_models.json_answers import json_object
from memhouse_models.remote_embedder import RemoteEmbedder
from memhouse_models.transport import Transport
from memhouse_models.usage_meter import CallOrigin

CHECK_TIMEOUT_SECONDS = 45
GARBLED_ERROR_CLASSES = ("malformed_answer", "empty_answer", "truncated")
PROMPT_VERSION = "check-1"
PROMPT = Prompt(
    instructions='Answer with this JSON object and nothing else: {"ready":true}',
    payload={"question": "Are you ready?"},
    schema={
        "type": "object",
        "properties": {"ready": {"type": "boolean"}},
        "required": ["ready"],
        "additionalProperties": False,
    },
    output_tokens=1024,
)

NO_JSON_REMEDY = "The model does not answer in JSON. Choose one that supports structured output."
REMEDIES = {
    "credential": "The endpoint refuses the key. Check {prefix}_API_KEY, or the api_key_ref.",
    "quota": "The key's quota is spent. Add credit with the provider.",
    "configuration": "The endpoint refuses the request. Check the model's name ({model}), "
    "and that {prefix}_BASE_URL ends in /v1.",
    "provider_unreachable": "Nothing answers. Check {prefix}_BASE_URL, and that the server runs.",
    "provider_timeout": "The endpoint is too slow to answer. Check its load.",
    "provider_unavailable": "The endpoint reports a fault of its own. See its log or status page.",
    "rate_limited": "The endpoint is limiting calls. Lower MEMHOUSE_INGEST_QUEUE_LIMIT.",
    "malformed_response": "The answer is not an OpenAI-compatible one. Check {prefix}_BASE_URL.",
    "oversized": "The model's context is too small. Start its server with a larger one.",
    "embedding_width": "The vectors are too wide to store. Choose another model ({model}).",
    "circuit_open": "Recent calls failed, so calls are paused for some seconds. Check again.",
    "budget_spent": "The Account's daily token budget is spent. Raise it, or wait a day.",
    "host_not_allowed": "The role's host is not in MEMHOUSE_ALLOWED_HOSTS.",
    "secret_not_allowed": "The role's api_key_ref is not in MEMHOUSE_ALLOWED_SECRETS.",
    "secret_missing": "The role's api_key_ref names a variable or a file that is not there.",
}
MODEL_SETTINGS = {
    ModelRole.INGEST_EXTRACTOR: "MEMHOUSE_MODEL_INGEST",
    ModelRole.DREAM_REASONER: "MEMHOUSE_MODEL_DREAM",
    ModelRole.EMBEDDER: "MEMHOUSE_EMBEDDING_MODEL",
}


@dataclass(frozen=True, slots=True)
class HealthCheck:
    """The result of testing one role's model. `error_class` is None if it works."""

    role: ModelRole
    summary: str  # what serves the role, or what to fix
    error_class: str | None = None


def _failed(role: ModelRole, error_class: str) -> HealthCheck:
    prefix = "MEMHOUSE_EMBEDDING" if role is ModelRole.EMBEDDER else "MEMHOUSE_MODEL"
    remedy = REMEDIES.get(error_class, NO_JSON_REMEDY).format(
        prefix=prefix, model=MODEL_SETTINGS[role]
    )
    return HealthCheck(role, remedy, error_class)


async def _download_local_models(endpoint: Endpoint) -> str:
    if endpoint.role is ModelRole.EMBEDDER:
        model = local_embedder.model_named(endpoint.model)
        await local_embedder.download(model)
        return f"local, {model.repository}"
    await spacy_model()
    if endpoint.role is ModelRole.INGEST_EXTRACTOR:
        await local_embedder.download()  # for sensitivity labels
    return "local, with no language model"


async def _make_test_call(endpoint: Endpoint, transport: Transport, metered: Metered) -> str:
    if endpoint.provider == "local":
        return await _download_local_models(endpoint)
    if endpoint.role is ModelRole.EMBEDDER:
        ((vector,),) = await RemoteEmbedder(transport).embed(endpoint, ["ready"], metered)
        return f"openai, {endpoint.model}, {len(vector)} wide"
    completion = await ChatClient(transport).complete(endpoint, PROMPT, metered)
    json_object(completion.text, "ready")
    return f"openai, {endpoint.model}"


async def rule_out_garbling(
    gateway: ModelGateway, endpoint: Endpoint, origin: CallOrigin, error_class: str | None
) -> None:
    """Raise TransientFailure if the provider garbles even a trivial prompt's answer.

    Call this before a garbled answer counts toward giving a text up. A provider that garbles
    every answer is having an outage, and an outage must not fail a run.
    """
    if error_class not in GARBLED_ERROR_CLASSES:
        return
    check = replace(origin, prompt_version=PROMPT_VERSION, repair=False)
    try:
        json_object((await gateway.chat(endpoint, PROMPT, check)).text, "ready")
    except UnusableAnswer as failure:
        if failure.error_class in GARBLED_ERROR_CLASSES:
            raise TransientFailure(
                "provider_garbling", gateway.config.circuit_open_seconds
            ) from None


async def _check(endpoint: Endpoint, transport: Transport, metered: Metered) -> HealthCheck:
    try:
        async with asyncio.timeout(CHECK_TIMEOUT_SECONDS):
            return HealthCheck(endpoint.role, await _make_test_call(endpoint, transport, metered))
    except TimeoutError:
        return _failed(endpoint.role, "provider_timeout")
    except ModelFailure as failure:
        return _failed(endpoint.role, failure.error_class)
    except DownloadError as error:
        return HealthCheck(endpoint.role, str(error), "download_failed")


async def check_account(gateway: ModelGateway, account_id: UUID) -> list[HealthCheck]:
    """Test the models that an Account uses. The calls count as its usage."""

    async def check(role: ModelRole) -> HealthCheck:
        try:
            endpoint = await gateway.endpoint(account_id, role)
        except ModelFailure as failure:
            return _failed(role, failure.error_class)
        origin = CallOrigin(account_id, prompt_version=PROMPT_VERSION)
        return await _check(endpoint, gateway.transport, gateway.metered(endpoint, origin))

    return await asyncio.gather(*map(check, ModelRole))


async def of_settings(config: ModelConfig, transport: Transport) -> list[HealthCheck]:
    """Test the deployment's default models. The calls are for no Account, and are not metered."""
    checks = (
        _check(e, transport, lambda: nullcontext(CallUsage(""))) for e in config.defaults.values()
    )
    return await asyncio.gather(*checks)
