"""Calls to chat and embedding models, with metering, budgets and circuit breakers.

Start at `gateway.ModelGateway` for chat, and at `embedding.EmbeddingClient` for vectors.
"""
