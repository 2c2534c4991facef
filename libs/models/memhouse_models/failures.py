"""How a model call can fail. A failure carries an error class, never the provider's text."""

from memhouse_workers.job_failures import GiveUp, JobFailure, LimitedRetry, Retry, Snooze


class ModelFailure(Exception):
    """A model call failed. The subclass decides what happens to the job that made it."""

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
    """The endpoint rejected the request. `parameters` are those that its error mentioned."""

    def __init__(self, error_class: str, parameters: frozenset[str] = frozenset()) -> None:
        super().__init__(error_class)
        self.parameters = parameters


class UnusableAnswer(ModelFailure):
    """The model answered, but with nothing that can be used."""

    def as_job_failure(self) -> JobFailure:
        return LimitedRetry(self.error_class, "terminal")


class CallBlocked(ModelFailure):
    """No call was made, as the circuit is open or the budget is spent."""

    def as_job_failure(self) -> JobFailure:
        return Snooze(self.seconds, self.error_class, whole_lane=True)
