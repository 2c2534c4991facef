"""The deployment's own models, from its settings."""

from memhouse_deploy.settings import Settings
from memhouse_models.endpoints import Endpoint, ModelConfig, ModelRole


def model_config(settings: Settings) -> ModelConfig:
    chat = (settings.model_provider, settings.model_base_url, settings.model_api_key)
    vectors = (settings.embedding_provider, settings.embedding_base_url, settings.embedding_api_key)
    named = {
        ModelRole.INGEST_EXTRACTOR: (settings.model_ingest, *chat),
        ModelRole.DREAM_REASONER: (settings.model_dream or settings.model_ingest, *chat),
        ModelRole.EMBEDDER: (settings.embedding_model, *vectors),
    }
    context = settings.model_context_tokens
    return ModelConfig(
        defaults={
            role: Endpoint(role, "openai", context, model or "", url or "", key or "")
            if provider == "openai"
            else Endpoint(role, "local", context)
            for role, (model, provider, url, key) in named.items()
        },
        allowlist=settings.allowlist,
        pool_size=settings.model_stream_pool_size,
        timeout_seconds=settings.model_timeout_seconds,
        circuit_failures=settings.model_circuit_failures,
        circuit_open_seconds=settings.model_circuit_open_seconds,
    )
