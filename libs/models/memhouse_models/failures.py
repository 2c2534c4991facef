"""How a model call can fail. A failure carries a class, never the provider's text."""

from memhouse_lanes.outcomes import GiveUp, Retry, Setback, Snooze, Strike


class ModelFailure(Exception):
    def __init__(self, error_class: str, seconds: float = 0) -> None:
        super().__init__(error_class)
        self.error_class = error_class
        self.seconds = seconds

    def setback(self) -> Setback:
        raise NotImplementedError


class Transient(ModelFailure):
    """The provider is down, slow or busy. `seconds` is its Retry-After."""

    def setback(self) -> Setback:
        return Retry(self.error_class, self.seconds)


class Repairable(ModelFailure):
    """A credential, a setting or the size of the input is wrong."""

    def setback(self) -> Setback:
        return GiveUp(self.error_class)


class BadRequest(Repairable):
    """The endpoint refused the request's form. `about` holds the parameters that it named."""

    def __init__(self, error_class: str, about: frozenset[str] = frozenset()) -> None:
        super().__init__(error_class)
        self.about = about


class Unusable(ModelFailure):
    """The model answered, but with nothing that can be used."""

    def setback(self) -> Setback:
        return Strike(self.error_class, "terminal")


class Withheld(ModelFailure):
    """No call was made, as the circuit is open or the budget is spent."""

    def setback(self) -> Setback:
        return Snooze(self.seconds, self.error_class, whole_lane=True)
