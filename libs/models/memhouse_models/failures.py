"""How a model call can fail. A failure carries a class, never the provider's text."""

from memhouse_workers.job_failures import GiveUp, JobFailure, LimitedRetry, Retry, Snooze


class ModelFailure(Exception):
    def __init__(self, error_class: str, seconds: float = 0) -> None:
        super().__init__(error_class)
        self.error_class = error_class
        self.seconds = seconds

    def as_job_failure(self) -> JobFailure:
        raise NotImplementedError


class TransientFailure(ModelFailure):
    """The provider is down, slow or busy. `seconds` is its Retry-After."""

    def as_job_failure(self) -> JobFailure:
        return Retry(self.error_class, self.seconds)


class RepairableFailure(ModelFailure):
    """A credential, a setting or the size of the input is wrong."""

    def as_job_failure(self) -> JobFailure:
        return GiveUp(self.error_class)


class BadRequest(RepairableFailure):
    """The endpoint refused the request's form. `about` holds the parameters that it named."""

    def __init__(self, error_class: str, about: frozenset[str] = frozenset()) -> None:
        super().__init__(error_class)
        self.about = about


class UnusableAnswer(ModelFailure):
    """The model answered, but with nothing that can be used."""

    def as_job_failure(self) -> JobFailure:
        return LimitedRetry(self.error_class, "terminal")


class CallBlocked(ModelFailure):
    """No call was made, as the circuit is open or the budget is spent."""

    def as_job_failure(self) -> JobFailure:
        return Snooze(self.seconds, self.error_class, whole_lane=True)
