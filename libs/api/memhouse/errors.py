"""The ways a call can fail. A message is one sentence, and never holds users' text."""

from typing import ClassVar


class MemhouseError(Exception):
    code: ClassVar[str] = "internal"

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class InvalidArgument(MemhouseError):
    code = "invalid_argument"


class TooLarge(InvalidArgument):
    code = "too_large"


class Unauthenticated(MemhouseError):
    code = "unauthenticated"


class PermissionDenied(MemhouseError):
    code = "permission_denied"


class NotFound(MemhouseError):
    code = "not_found"


class Conflict(MemhouseError):
    code = "conflict"


class LeaseLost(MemhouseError):
    """The run has finished, or another worker has taken it over."""

    code = "lease_lost"

    def __init__(
        self, message: str = "This attempt no longer holds its run.", field: str | None = None
    ) -> None:
        super().__init__(message, field)


class RateLimited(MemhouseError):
    code = "rate_limited"
    retry_after = 1  # seconds

    @classmethod
    def for_seconds(cls, message: str, seconds: int) -> "RateLimited":
        error = cls(message)
        error.retry_after = seconds
        return error


class Unavailable(MemhouseError):
    code = "unavailable"


class Overloaded(Unavailable):
    """The call was refused before it had any effect, so it is always safe to make again."""

    code = "overloaded"


class DeadlineExceeded(MemhouseError):
    code = "deadline_exceeded"


class DataLoss(MemhouseError):
    """Stored bytes are missing or damaged."""

    code = "data_loss"
