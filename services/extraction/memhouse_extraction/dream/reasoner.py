"""Asks the dream-time model one kind of question, and has it repair invalid items."""

import asyncio
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from pydantic import ValidationError

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_extraction.dream.working_set import WorkingStatement
from memhouse_extraction.result import MAX_PROBLEMS, MAX_REPAIRS
from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import UnusableAnswer
from memhouse_models.gateway import ModelGateway
from memhouse_models.health_checks import rule_out_garbling
from memhouse_models.json_answers import json_object
from memhouse_models.prompt import Prompt
from memhouse_models.schemas import Schema
from memhouse_models.usage_meter import CallOrigin

PIPELINE_VERSION = "dream-1"
SHAPE_ADVICE = "Answer with one JSON object of the shape described, with short rationales."
REPAIR_INSTRUCTIONS = """
If the input has "repair", those items of your last answer were refused. The others are kept: give \
only mended ones, or an empty list."""

Item = TypeVar("Item", bound=Hashable)
StatementsByAlias = Mapping[str, WorkingStatement]


class InvalidItem(Exception):
    """An item of an answer is refused. The message is fixed advice, to send in the repair."""


@dataclass(frozen=True, slots=True)
class Operation(Generic[Item]):
    """One kind of question: its prompt, its answer's schema, and the validator of each item."""

    version: str
    root: str  # the key of the answer's list
    instructions: str
    schema: Schema
    render: Callable[[StatementsByAlias], list[dict[str, object]]]
    # Raises InvalidItem, or pydantic's ValidationError.
    validate: Callable[[object, StatementsByAlias], Item]


@dataclass
class Findings(Generic[Item]):
    """The valid items of an operation's answers, and the number of refused ones."""

    items: list[Item] = field(default_factory=list)
    refused: int = 0
    producer: Producer | None = None

    def add_answer(
        self, operation: Operation[Item], answer: str, statements: StatementsByAlias
    ) -> list[object]:
        """Keep what is valid in one answer, and return the problems of the rest."""
        listed = json_object(answer, operation.root)[operation.root]
        if not isinstance(listed, list):
            raise UnusableAnswer("malformed_answer")
        problems: list[object] = []
        for fields in listed:
            try:
                if (item := operation.validate(fields, statements)) not in self.items:
                    self.items.append(item)
            except (InvalidItem, ValidationError) as error:
                advice = str(error) if isinstance(error, InvalidItem) else SHAPE_ADVICE
                problems.append({"item": _quoted(fields), "advice": advice})
        self.refused += len(problems)
        return problems[:MAX_PROBLEMS]


def _quoted(fields: object) -> str:
    values = [v for n, v in fields.items() if n != "rationale"] if isinstance(fields, dict) else []
    return str(values)[:120]


@dataclass(frozen=True)
class Reasoner:
    """Makes the model calls of one pass, all before the same deadline."""

    gateway: ModelGateway
    endpoint: Endpoint
    origin: CallOrigin
    output_tokens: int
    deadline: float  # on the event loop's clock

    async def ask(
        self, operation: Operation[Item], statements: StatementsByAlias
    ) -> Findings[Item]:
        """Ask, with up to MAX_REPAIRS repairs. UnusableAnswer means that no answer was readable."""
        findings: Findings[Item] = Findings()
        payload: dict[str, object] = {"statements": operation.render(statements)}
        for repairs in range(MAX_REPAIRS + 1):
            instructions = operation.instructions + REPAIR_INSTRUCTIONS
            prompt = Prompt(
                instructions, payload, operation.schema, self.output_tokens, self.deadline
            )
            origin = replace(self.origin, prompt_version=operation.version, repair=repairs > 0)
            try:
                completion = await self.gateway.chat(self.endpoint, prompt, origin)
                problems = await asyncio.to_thread(
                    findings.add_answer, operation, completion.text, statements
                )
            except UnusableAnswer as failure:
                is_last = repairs == MAX_REPAIRS or failure.error_class == "refused"
                if findings.producer:
                    break
                if is_last:
                    await rule_out_garbling(
                        self.gateway, self.endpoint, origin, failure.error_class
                    )
                    raise
                problems = [{"advice": SHAPE_ADVICE}]
            else:
                findings.producer = self._producer(operation.version, completion.model_version)
            if not problems:
                break
            payload = payload | {"repair": problems}
        return findings

    def _producer(self, prompt_version: str, model_version: str) -> Producer:
        return Producer(
            provider=self.endpoint.provider,
            model=self.endpoint.model,
            model_version=model_version,
            prompt_version=prompt_version,
            pipeline_version=PIPELINE_VERSION,
        )
