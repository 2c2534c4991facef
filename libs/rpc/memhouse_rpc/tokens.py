"""Signed tokens, which one service shows to another."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

import jwt

from memhouse.errors import Unauthenticated
from memhouse_rpc.caller import Caller, job_caller, provisioner
from memhouse_store.leases import Lease
from memhouse_store.runs import Kind

ALGORITHM = "HS256"
INVALID = "The credential is not valid."


class Signer:
    def __init__(self, key: str) -> None:
        self._key = key

    def for_job(self, lease: Lease) -> str:
        """The token has no expiry of its own: it is good while the lease is held."""
        claims = {
            "use": "job",
            "account": str(lease.account_id),
            "run": str(lease.run_id),
            "attempt": lease.attempt,
            "kind": lease.kind,
        }
        return jwt.encode(claims, self._key, ALGORITHM)

    def for_provisioning(self, account_id: UUID) -> str:
        expiry = datetime.now(UTC) + timedelta(minutes=2)
        claims = {"use": "provisioning", "account": str(account_id), "exp": expiry}
        return jwt.encode(claims, self._key, ALGORITHM)

    def caller(self, token: str) -> Caller:
        try:
            claims = jwt.decode(token, self._key, [ALGORITHM])
        except jwt.InvalidTokenError:
            raise Unauthenticated(INVALID) from None
        account_id = UUID(claims["account"])
        match claims["use"]:
            case "job":
                run_id = UUID(claims["run"])
                return job_caller(
                    Lease(account_id, run_id, claims["attempt"], Kind(claims["kind"]))
                )
            case "provisioning":
                return provisioner(account_id)
        raise Unauthenticated(INVALID)
