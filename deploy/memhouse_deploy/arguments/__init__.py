"""The command line. Each command names its function as `module:name`, to be imported if it runs."""

from argparse import ArgumentParser
from importlib.metadata import version

from memhouse_deploy.arguments import access, governance, memory, moving, operating


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="memhouse", description="A memory service for AI agents.")
    top.add_argument("--version", action="version", version=version("memhouse"))
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for add in (
        operating.starting,
        *(memory.memory, memory.knowledge, memory.documents, memory.connectors),
        *(access.signing_in, governance.own_record, governance.questions),
        *(governance.review, governance.rules, governance.erasure),
        *(access.people, access.keys, access.directory),
        *(moving.history, moving.archives),
        operating.administration,
    ):
        add(commands)
    return top
