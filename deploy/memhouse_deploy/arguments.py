"""The command line. Each command names its function as `module:name`, to be imported if it runs."""

from argparse import ArgumentParser, ArgumentTypeError
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from memhouse_deploy.settings import SERVICES

if TYPE_CHECKING:
    from argparse import _SubParsersAction

    Commands = _SubParsersAction[ArgumentParser]


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def _wait(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or float(text) > 300:
        raise ArgumentTypeError("must be from 0 to 300 seconds")
    return float(text)


def _command(
    among: "Commands", name: str, function: str, summary: str, *, json: bool = False
) -> ArgumentParser:
    command = among.add_parser(name, help=summary, description=summary)
    command.set_defaults(function=function)
    if json:
        command.add_argument("--json", action="store_true", help="print JSON")
    return command


def _group(among: "Commands", name: str, summary: str) -> "Commands":
    return among.add_parser(name, help=summary).add_subparsers(required=True, metavar="COMMAND")


def _starting(commands: "Commands") -> None:
    _command(commands, "demo", "demo:demo", "run a sample conversation through a throwaway stack")
    up = _command(commands, "up", "start:up", "run everything, with its own PostgreSQL and NATS")
    up.add_argument("--data-dir", type=Path, metavar="DIR", help="where the data is kept")
    up.add_argument("--port", type=_port, default=4000, metavar="N", help="REST's (4000)")
    serve = _command(commands, "serve", "start:serve", "run services against configured servers")
    serve.add_argument(
        "services", nargs="+", choices=SERVICES, metavar="SERVICE", help=", ".join(SERVICES)
    )
    serve.add_argument("--lanes", nargs="*", metavar="LANE", help="work only these lanes")
    _command(commands, "migrate", "start:migrate", "bring the database and the streams up to date")
    _command(commands, "doctor", "doctor:doctor", "check the servers and the models")


def _memory(commands: "Commands") -> None:
    ingest = _command(
        commands, "ingest", "memory:ingest", "store a message, and show its facts", json=True
    )
    ingest.add_argument("text")
    ingest.add_argument("--peer", metavar="KEY", help="the speaker")
    ingest.add_argument("--name", help="the speaker's name, needed the first time")
    ingest.add_argument("--session", help="the conversation (one of the speaker's own)")
    ingest.add_argument("--role", help="user (the default), assistant, system or tool")
    ingest.add_argument("--at", metavar="TIME", help="when it was said, in ISO 8601")
    ingest.add_argument("--wait", type=_wait, default=30, metavar="SECONDS", help="for facts (30)")
    search = _command(
        commands, "search", "memory:search", "search facts, messages and files", json=True
    )
    search.add_argument("query")
    search.add_argument("--peer", metavar="KEY", help="the reader")
    search.add_argument("--limit", type=int, metavar="N", help="the most results (10)")
    search.add_argument("--as-of", metavar="TIME", help="what held then, in ISO 8601")
    search.add_argument("--type", action="append", help="only knowledge, message or chunk")
    search.add_argument("--include-descendants", action="store_true", help="of the scope")
    for command in (ingest, search):
        command.add_argument("--scope", default="/", metavar="PATH", help="as in /support (/)")


def _documents(commands: "Commands") -> None:
    add = _command(commands, "add", "documents:add", "store files and folders", json=True)
    add.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    add.add_argument("--key", help="the document's name, for one file (its file name)")
    add.add_argument("--wait", type=_wait, default=300, metavar="SECONDS", help="for each (300)")
    documents = _group(commands, "document", "list and delete documents")
    listing = _command(documents, "list", "documents:list_all", "list a scope's", json=True)
    listing.add_argument("--status", help="only those with this status")
    delete = _command(documents, "delete", "documents:delete", "delete one, leaving a tombstone")
    delete.add_argument("document_id", metavar="ID")
    for command in (add, listing):
        command.add_argument("--scope", default="/", metavar="PATH", help="as in /support (/)")
        command.add_argument("--peer", metavar="KEY", help="who is uploading, or reading")


def _connectors(commands: "Commands") -> None:
    group = _group(commands, "connector", "keep documents in step with a folder or a bucket")
    _command(group, "list", "connectors:list_all", "list them", json=True)
    create = _command(group, "create", "connectors:create", "make one, and sync it", json=True)
    sync = _command(group, "sync", "connectors:sync", "sync one now", json=True)
    show = _command(group, "show", "connectors:show", "show its last sync", json=True)
    pause = _command(group, "pause", "connectors:pause", "stop syncing one")
    resume = _command(group, "resume", "connectors:resume", "go on syncing one")
    delete = _command(group, "delete", "connectors:delete", "remove one, and keep its documents")
    for command in (create, sync, show, pause, resume, delete):
        command.add_argument("name")
    for command in (create, sync):
        command.add_argument("--wait", type=_wait, default=60, metavar="SECONDS", help="(60)")
    create.add_argument("location", help="a folder, or https://HOST/BUCKET/PREFIX")
    create.add_argument("--scope", default="/", metavar="PATH", help="as in /support (/)")
    create.add_argument("--every", type=int, metavar="SECONDS", help="between syncs (300)")
    create.add_argument("--access-key-ref", metavar="REF", help="env:NAME or file:PATH")
    create.add_argument("--secret-key-ref", metavar="REF", help="env:NAME or file:PATH")
    create.add_argument("--region", help="the bucket's")


def _administration(commands: "Commands") -> None:
    accounts = _group(commands, "account", "manage Accounts")
    create = _command(accounts, "create", "administration:create_account", "make one", json=True)
    create.add_argument("name")
    create.add_argument("--preset", help="its gate rules: standard (the default) or strict")
    audit = _group(commands, "audit", "check the audit chain")
    _command(audit, "verify", "administration:verify_audit", "recompute every hash", json=True)
    work = _group(commands, "operations", "inspect and mend background work")
    _command(work, "lanes", "administration:list_lanes", "count each lane's runs", json=True)
    _command(work, "failed", "administration:list_failed", "list the failed runs", json=True)
    requeue = _command(work, "requeue", "administration:requeue", "queue failed runs again")
    requeue.add_argument("run_ids", nargs="*", metavar="RUN_ID", help="by default, all of them")
    requeue.add_argument("--error-class", metavar="CLASS", help="only those that failed this way")
    _command(work, "reconcile", "administration:reconcile", "look for work that never ran")


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="memhouse", description="A memory service for AI agents.")
    top.add_argument("--version", action="version", version=version("memhouse"))
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for add in (_starting, _memory, _documents, _connectors, _administration):
        add(commands)
    return top
