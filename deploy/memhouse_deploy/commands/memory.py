"""`ingest`, `search` and `context`."""

import sys
from argparse import Namespace

from memhouse.errors import InvalidArgument
from memhouse.ingest.v1 import ingest_pb2
from memhouse.projection.v1 import projection_pb2
from memhouse_deploy.commands.credentials import for_peer, is_signed_in, own_session
from memhouse_deploy.commands.knowledge import audience
from memhouse_deploy.commands.remote import Answer, call
from memhouse_deploy.failures import WHICH_SESSION, CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json

TEXT_WIDTH = 200


def _warn(answer: Answer) -> None:
    for warning in answer["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)


async def _store(arguments: Namespace, settings: Settings) -> Answer:
    person = arguments.with_peer or arguments.peer
    try:
        return await call(
            settings,
            "api_key",
            ingest_pb2.IngestRequest,
            content=arguments.text,
            scope_path=arguments.scope,
            session_id=arguments.session or own_session(settings, person),
            peer_key=arguments.peer,
            peer_name=arguments.name,
            role=arguments.role,
            occurred_at=arguments.at,
            group=arguments.group,
            with_peer_key=arguments.with_peer,
        )
    except InvalidArgument as invalid:
        if invalid.field == "with_peer_key" and not arguments.with_peer:
            raise CommandFailed(WHICH_SESSION) from None
        raise


async def ingest(arguments: Namespace, settings: Settings) -> None:
    is_users = arguments.role in (None, "user")
    if arguments.group and not arguments.session:
        raise CommandFailed("--group needs --session, the name that its members share.")
    if arguments.with_peer is not None and (is_users or not arguments.with_peer):
        raise CommandFailed("--with takes a person's key, and --role assistant, tool or system.")
    settings = for_peer(for_peer(settings, arguments.peer), arguments.with_peer, "--with")
    accepted = await _store(arguments, settings)
    _warn(accepted)
    status = await call(
        settings,
        "api_key",
        ingest_pb2.GetIngestStatusRequest,
        message_id=accepted["message_id"],
        peer_key=arguments.peer if is_users else None,  # an agent may not read what it answers
        wait=arguments.wait,
    )
    if arguments.json:
        print_json(status)
    else:
        _print_status(status)
    if status["status"] in ("repairable", "terminal"):
        raise CommandFailed(
            f"The message is stored, but its extraction failed ({status['last_error_class']}): "
            "run `memhouse doctor`, then `memhouse operations requeue`."
        )


def _print_status(status: Answer) -> None:
    cause = f" ({status['last_error_class']})" if status["last_error_class"] else ""
    print(f"Stored message {status['message_id']}: {status['status']}{cause}")
    for item in status["knowledge"]:
        standing = f"{item['state']}, {item['sensitivity']}, {audience(item)}"
        print(f"  {item['id']}  {plain(item['statement'])}  [{standing}]")
    for reason, count in status["refused"].items():
        print(f"  refused {count}: {reason}")
    if status["status"] == "completed" and not status["knowledge"]:
        print("  It gave no fact that its speaker may see. One may be awaiting review.")


async def search(arguments: Namespace, settings: Settings) -> None:
    found = await call(
        for_peer(settings, arguments.peer),
        "api_key",
        projection_pb2.SearchRequest,
        query=arguments.query,
        scope_path=arguments.scope,
        peer_key=arguments.peer,
        limit=arguments.limit,
        as_of=arguments.as_of,
        types=arguments.type,
        include_descendants=arguments.include_descendants,
    )
    _warn(found)
    if arguments.json:
        print_json(found)
        return
    for candidate in found["candidates"]:
        print(describe(candidate))
        if candidate["type"] != "message":
            own_id = f"{candidate['id']}, " * (candidate["type"] == "knowledge")
            print(f"{'':17}{own_id}from {_source(candidate)}")
    if not found["candidates"]:
        has_reader = arguments.peer or is_signed_in(settings)
        print("Nothing found." + ("" if has_reader else " To read as a person, add --peer KEY."))


async def context(arguments: Namespace, settings: Settings) -> None:
    found = await call(
        for_peer(settings, arguments.peer),
        "api_key",
        projection_pb2.GetContextRequest,
        scope_path=arguments.scope,
        peer_key=arguments.peer,
        session_id=arguments.session,
        budget_chars=arguments.budget,
    )
    if arguments.json:
        print_json(found)
    elif found["text"]:
        print("\n".join(map(plain, found["text"].split("\n"))))
    else:
        cause = "The budget has room for nothing." if found["truncated"] else "Nothing is known."
        print(cause, file=sys.stderr)


def _source(candidate: Answer) -> str:
    if candidate["type"] == "chunk":
        page = candidate["page"] and f"page {candidate['page']}"
        return plain(
            ", ".join(filter(None, [candidate["document_key"], page, candidate["heading"]]))
        )
    messages = [f"message {each}" for each in candidate["source_message_ids"]]
    return ", ".join(
        [*messages, *(f"document {each}" for each in candidate["source_document_ids"])]
    )


def describe(candidate: Answer) -> str:
    speaker = (
        f"{candidate['peer_key']}: "
        if candidate["type"] == "message" and candidate["peer_key"]
        else ""
    )
    text = plain(speaker + candidate["text"], TEXT_WIDTH)
    text += "  [contradicted by a later statement]" * bool(candidate["contradicted_by"])
    text += "  [contradicts an earlier statement]" * bool(candidate["contradicts"])
    return f"{candidate['score']:.2f}  {candidate['type']:9}  {text}"
