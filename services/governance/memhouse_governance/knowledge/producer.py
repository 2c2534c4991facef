"""The columns that record which model and pipeline produced a provenance row or an edge."""

from dataclasses import dataclass, fields

from memhouse.governance.v1.explanation_pb2 import Producer


@dataclass(slots=True)
class ProducerRow:
    """The base of a row type that has a producer's columns."""

    provider: str
    model: str
    model_version: str
    prompt_version: str
    pipeline_version: str

    def producer(self) -> Producer:
        return Producer(**producer_values(self))


PRODUCER_COLUMNS = {field.name: "text" for field in fields(ProducerRow)}


def producer_values(producer: Producer | ProducerRow) -> dict[str, str]:
    """Each column's value, by name, in the order of `PRODUCER_COLUMNS`."""
    return {name: getattr(producer, name) for name in PRODUCER_COLUMNS}
