"""Signs and verifies the tokens of jobs, and the JWTs of people and single-purpose callers."""

import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

import jwt

from memhouse.errors import Unauthenticated
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.leases import Lease
from memhouse_rpc.caller import Caller, exporter, job_caller, provisioner, receipt_reader
from memhouse_store.clock import Clock, system_clock
from memhouse_store.ids import as_uuid

ALGORITHM = "HS256"
JOB_PREFIX = "job."
INVALID = "The credential is not valid."
ENDED = "The token has been ended. Sign in again."
INTERNAL_TOKEN_LIFETIME = timedelta(minutes=2)
RECEIPT_TOKEN_LIFETIME = timedelta(days=30)


@dataclass(frozen=True, slots=True)
class SignedIn:
    """The claims of a person's token. Grants are left out, so that a change applies at once."""

    account_id: UUID
    person_id: UUID
    series: UUID  # changing a person's series revokes all their tokens


class TokenSigner:
    """Signs and verifies tokens with the key that all services share."""

    def __init__(self, key: str, clock: Clock = system_clock) -> None:
        self._key = key
        self._clock = clock

    def for_job(self, lease: Lease) -> str:
        """The token has no expiry of its own: it is good while the lease is held.

        It is no JWT, which would take ten times as long to make and to check for every message.
        """
        claims = f"{JOB_PREFIX}{lease.account_id}.{lease.run_id}.{lease.attempt}.{lease.kind}"
        return f"{claims}.{self._job_signature(claims)}"

    def _job_signature(self, claims: str) -> str:
        # The prefix keeps it apart from JWTs' signatures, keyed hashes and webhooks' secrets.
        return hmac.digest(self._key.encode(), b"\2" + claims.encode(), "sha256").hex()

    def _verify_job(self, token: str) -> Caller:
        claims, _, signature = token.rpartition(".")
        if not hmac.compare_digest(signature.encode(), self._job_signature(claims).encode()):
            raise Unauthenticated(INVALID)
        _, account_id, run_id, attempt, kind = claims.split(".")
        return job_caller(Lease(as_uuid(account_id), as_uuid(run_id), int(attempt), JobKind(kind)))

    def for_provisioning(self, account_id: UUID) -> str:
        expiry = self._clock() + INTERNAL_TOKEN_LIFETIME
        return self._sign_expiring(expiry, use="provisioning", account=account_id)

    def for_export(self, account_id: UUID) -> str:
        return self._sign_expiring(
            self._clock() + INTERNAL_TOKEN_LIFETIME, use="export", account=account_id
        )

    def for_person(self, who: SignedIn, expiry: datetime) -> str:
        ids = {"account": who.account_id, "person": who.person_id, "series": who.series}
        return self._sign_expiring(expiry, use="person", **ids)

    def for_receipt(self, account_id: UUID, erasure_id: UUID) -> str:
        expiry = self._clock() + RECEIPT_TOKEN_LIFETIME
        return self._sign_expiring(expiry, use="receipt", account=account_id, erasure=erasure_id)

    def _sign_expiring(self, expiry: datetime, **claims: str | UUID) -> str:
        strings = {name: str(value) for name, value in claims.items()}
        return jwt.encode({**strings, "exp": expiry}, self._key, ALGORITHM)

    def keyed_hash(self, text: str) -> bytes:
        # The prefix keeps any result from being a token's signature.
        return hmac.digest(self._key.encode(), b"\0" + text.encode(), "sha256")

    def webhook_key(self, seed: bytes) -> bytes:
        """A webhook's secret. The prefix keeps it apart from signatures and keyed hashes."""
        return hmac.digest(self._key.encode(), b"\1" + seed, "sha256")

    def verify(self, token: str) -> Caller | SignedIn:
        if token.startswith(JOB_PREFIX):
            return self._verify_job(token)
        try:
            claims = jwt.decode(token, self._key, [ALGORITHM])
        except jwt.ExpiredSignatureError:
            raise Unauthenticated("The token has expired. Sign in again.") from None
        except jwt.InvalidTokenError:
            raise Unauthenticated(INVALID) from None
        account_id = UUID(claims["account"])
        match claims["use"]:
            case "provisioning":
                return provisioner(account_id)
            case "export":
                return exporter(account_id)
            case "person":
                return SignedIn(account_id, UUID(claims["person"]), UUID(claims["series"]))
            case "receipt":
                return receipt_reader(account_id, UUID(claims["erasure"]))
        raise Unauthenticated(INVALID)
