"""The Python client. Its calls are written once, as coroutines, which `blocking` runs too."""

from memhouse.client.blocking import Client
from memhouse.client.calls import AsyncClient, Said, Turn, Uploaded
from memhouse.wire.tls import Tls

__all__ = ["AsyncClient", "Client", "Said", "Tls", "Turn", "Uploaded"]
