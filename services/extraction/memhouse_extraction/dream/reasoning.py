"""Asks the reasoner for one operation, and has it repair what is invalid, before a deadline."""

import asyncio
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from pydantic import ValidationError

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_extraction.dream.working_set import Statement
from memhouse_extraction.llm.contract import Schema
from memhouse_extraction.llm.generation import MAX_REPAIRS
from memhouse_extraction.result import MOST_PROBLEMS
from memhouse_models.chat import Prompt
from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import UnusableAnswer
from memhouse_models.gateway import ModelGateway
from memhouse_models.health_checks import rule_out_garbling
from memhouse_models.json_answers import json_object
from memhouse_models.usage_meter import CallOrigin

PIPELINE_VERSION = "dream-1"
SHAPE_ADVICE = "Answer with one JSON object of the shape described, with short rationales."
ON_REPAIR = """
If the input has "repair", those items of your last answer were refused. The others are kept: give \
only mended ones, or an empty list."""

Item = TypeVar("Item", bound=Hashable)
Aliased = Mapping[str, Statement]


class Invalid(Exception):
    """Its one argument is a fixed sentence of advice for the repair."""


@dataclass(frozen=True, slots=True)
class Operation(Generic[Item]):
    version: str
    root: str  # the key of the answer's list
    instructions: str
    schema: Schema
    shown: Callable[[Aliased], list[dict[str, object]]]
    judge: Callable[[object, Aliased], Item]  # raises Invalid, or pydantic's ValidationError


@dataclass
class Findings(Generic[Item]):
    items: list[Item] = field(default_factory=list)
    refused: int = 0
    producer: Producer | None = None

    def take(self, operation: Operation[Item], answer: str, statements: Aliased) -> list[object]:
        """Keep what is valid in one answer, and return the problems of the rest."""
        listed = json_object(answer, operation.root)[operation.root]
        if not isinstance(listed, list):
            raise UnusableAnswer("malformed_answer")
        problems: list[object] = []
        for fields in listed:
            try:
                if (item := operation.judge(fields, statements)) not in self.items:
                    self.items.append(item)
            except (Invalid, ValidationError) as fault:
                advice = str(fault) if isinstance(fault, Invalid) else SHAPE_ADVICE
                problems.append({"item": _quoted(fields), "advice": advice})
        self.refused += len(problems)
        return problems[:MOST_PROBLEMS]


def _quoted(fields: object) -> str:
    shown = [v for n, v in fields.items() if n != "rationale"] if isinstance(fields, dict) else []
    return str(shown)[:120]


@dataclass(frozen=True)
class Reasoner:
    gateway: ModelGateway
    endpoint: Endpoint
    purpose: CallOrigin
    output_tokens: int
    deadline: float

    async def ask(self, operation: Operation[Item], statements: Aliased) -> Findings[Item]:
        """It fails only if no answer could be read at all."""
        findings: Findings[Item] = Findings()
        payload: dict[str, object] = {"statements": operation.shown(statements)}
        for repairs in range(MAX_REPAIRS + 1):
            instructions = operation.instructions + ON_REPAIR
            prompt = Prompt(
                instructions, payload, operation.schema, self.output_tokens, self.deadline
            )
            purpose = replace(self.purpose, prompt_version=operation.version, repair=repairs > 0)
            try:
                completion = await self.gateway.chat(self.endpoint, prompt, purpose)
                problems = await asyncio.to_thread(
                    findings.take, operation, completion.text, statements
                )
            except UnusableAnswer as failure:
                is_last = repairs == MAX_REPAIRS or failure.error_class == "refused"
                if findings.producer:
                    break
                if is_last:
                    await rule_out_garbling(
                        self.gateway, self.endpoint, purpose, failure.error_class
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
