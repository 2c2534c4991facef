"""The commands that run a deployment."""

from argparse import ArgumentTypeError
from pathlib import Path

from memhouse_deploy.arguments.building import Commands, command, group, wait
from memhouse_deploy.settings import SERVICES


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def starting(commands: Commands) -> None:
    command(commands, "demo", "demo:demo", "run a sample conversation through a throwaway stack")
    up = command(commands, "up", "start:up", "run everything, with its own PostgreSQL and NATS")
    up.add_argument("--data-dir", type=Path, metavar="DIR", help="where the data is kept")
    up.add_argument("--port", type=_port, default=4000, metavar="N", help="REST's (4000)")
    serve = command(commands, "serve", "start:serve", "run services against configured servers")
    serve.add_argument(
        "services", nargs="+", choices=SERVICES, metavar="SERVICE", help=", ".join(SERVICES)
    )
    serve.add_argument("--lanes", nargs="*", metavar="LANE", help="work only these lanes")
    serve.add_argument(
        "--wait", action="store_true", help="for PostgreSQL and NATS, if they are down"
    )
    command(commands, "migrate", "start:migrate", "bring the database and the streams up to date")
    command(commands, "download", "start:download", "fetch the local models now, as for an image")
    command(commands, "doctor", "doctor:doctor", "check the servers and the models")


def administration(commands: Commands) -> None:
    accounts = group(commands, "account", "manage Accounts")
    create = command(accounts, "create", "administration:create_account", "make one", json=True)
    create.add_argument("name")
    create.add_argument("--preset", help="its gate rules: standard (the default) or strict")
    audit = group(commands, "audit", "check the audit chain, and what is stored against it")
    verify = command(audit, "verify", "administration:verify_audit", "check each hash", json=True)
    verify.add_argument("--head", action="append", help="an earlier check's, to find a cut tail")
    rebuild = command(commands, "rebuild", "indexes:rebuild", "make every projection again")
    rebuild.add_argument("--no-wait", action="store_true", help="return once it is queued")
    dream = command(commands, "dream", "dreams:dream", "consolidate what has changed", json=True)
    dream.add_argument("--scope", metavar="PATH", help="only there and below")
    dream.add_argument("--force", action="store_true", help="even if it has only just changed")
    dream.add_argument("--wait", type=wait, default=300, metavar="SECONDS", help="(300)")
    work = group(commands, "operations", "inspect and mend background work")
    command(work, "lanes", "administration:list_lanes", "count each lane's runs", json=True)
    command(work, "failed", "administration:list_failed", "list the failed runs", json=True)
    command(work, "indexes", "indexes:list_all", "show how far each index has come", json=True)
    command(work, "dreams", "dreams:list_all", "show the last day's dream-time runs", json=True)
    requeue = command(work, "requeue", "administration:requeue", "queue failed runs again")
    requeue.add_argument("run_ids", nargs="*", metavar="RUN_ID", help="by default, all of them")
    requeue.add_argument("--error-class", metavar="CLASS", help="only those that failed this way")
    command(work, "reconcile", "administration:reconcile", "look for work that never ran")
    command(work, "sweep", "administration:sweep", "record what has aged or expired")
