"""Records what searches and contexts send to PostgreSQL, with their authentication."""

import re
from contextvars import ContextVar

import asyncpg

from memhouse_projection.service import ProjectionService
from memhouse_rpc.authentication import RecheckingAuthenticator


def round_trips_of_reads(monkeypatch):
    """Return a list that gets the server's port and the routine's name, or else the SQL, of each.

    Call it before the services start.
    """
    trips, is_read = [], ContextVar("is_read", default=False)

    def marking(method):
        async def marked(*arguments, **options):
            token = is_read.set(True)
            try:
                return await method(*arguments, **options)
            finally:
                is_read.reset(token)

        return marked

    def recording(method):
        def recorded(connection, sql, *arguments, **options):
            if is_read.get():
                routine = re.search(r"FROM routines\.(\w+)", sql)
                trips.append((connection._addr[1], routine[1] if routine else sql))
            return method(connection, sql, *arguments, **options)

        return recorded

    for owner, name, wrap in [
        (ProjectionService, "Search", marking),
        (ProjectionService, "GetContext", marking),
        (RecheckingAuthenticator, "caller", marking),
        (asyncpg.Connection, "execute", recording),
        (asyncpg.Connection, "fetch", recording),
    ]:
        monkeypatch.setattr(owner, name, wrap(getattr(owner, name)))
    return trips
