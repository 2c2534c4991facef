"""`demo`: a short team conversation through a throwaway stack."""

import json
from argparse import Namespace
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from memhouse.ingest.v1 import ingest_pb2
from memhouse.projection.v1 import projection_pb2
from memhouse_deploy.commands.memory import describe
from memhouse_deploy.commands.remote import Answer, ask
from memhouse_deploy.commands.start import models_in_use
from memhouse_deploy.embedded.stack import Stack, embedded_stack
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain

SCOPE = "/platform"
WAIT_SECONDS = 120
QUESTIONS = ("Who maintains billing?", "Is anybody allergic to anything?")


async def demo(arguments: Namespace, settings: Settings) -> None:
    lines = files(__package__).joinpath("demo.jsonl").read_text("utf-8").splitlines()
    messages = [json.loads(line) | {"scope_path": SCOPE} for line in lines]
    with TemporaryDirectory(prefix="memhouse-demo-") as folder:
        throwaway = settings.model_copy(update={"data_dir": Path(folder)})
        async with embedded_stack(throwaway, port=0) as stack:
            print(models_in_use(settings))
            await _show_facts(stack, await _ingest(stack, messages))
            await _show_searches(stack, {m["peer_key"]: m["peer_name"] for m in messages})
    print("\nA personal fact stays with its subject. `memhouse up` starts a stack that lasts.")


async def _ingest(stack: Stack, messages: list[Answer]) -> dict[str, Answer]:
    batch = {"messages": messages}
    stored = await ask(stack.channels, stack.api_key, ingest_pb2.IngestBatchRequest, batch)
    print("\nMessages")
    for number, message in enumerate(messages, 1):
        print(f"  {number}. [{message['session_id']}] {message['peer_name']}: {message['content']}")
    return dict(zip(stored["message_ids"], messages, strict=True))


async def _show_facts(stack: Stack, messages: dict[str, Answer]) -> None:
    call = partial(ask, stack.channels, stack.api_key, ingest_pb2.GetIngestStatusRequest)
    facts: dict[str, Answer] = {}
    for message_id, message in messages.items():
        reader = message["peer_key"]
        status = await call({"message_id": message_id, "peer_key": reader, "wait": WAIT_SECONDS})
        if status["status"] != "completed":
            cause = status["last_error_class"]
            raise CommandFailed(f"Extraction failed ({cause}): run `memhouse doctor`.")
        facts |= {item["id"]: item for item in status["knowledge"]}
    print("\nFacts")
    numbers = {message_id: number for number, message_id in enumerate(messages, 1)}
    for fact in facts.values():
        sources = ", ".join(
            f"message {numbers[source]} by {messages[source]['peer_name']}"
            for source in fact["source_message_ids"]
        )
        print(f"  {plain(fact['statement'])}")
        print(f"      {fact['state']}, {fact['sensitivity']}, from {sources}")


async def _show_searches(stack: Stack, readers: dict[str, str]) -> None:
    call = partial(ask, stack.channels, stack.api_key, projection_pb2.SearchRequest)
    for question in QUESTIONS:
        print(f"\nSearch: {question}")
        for key, name in readers.items():
            found = await call(
                {"query": question, "scope_path": SCOPE, "peer_key": key, "limit": 2}
            )
            print(f"  as {name}:")
            for line in map(describe, found["candidates"]):
                print(f"    {line}")
            if not found["candidates"]:
                print("    nothing")
