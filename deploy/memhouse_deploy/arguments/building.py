"""What the commands' definitions are made of."""

from argparse import ArgumentParser, ArgumentTypeError, _SubParsersAction
from typing import TypeAlias

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"


def wait(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or float(text) > 300:
        raise ArgumentTypeError("must be from 0 to 300 seconds")
    return float(text)


def command(
    among: Commands, name: str, function: str, summary: str, *, json: bool = False
) -> ArgumentParser:
    added = among.add_parser(name, help=summary, description=summary)
    added.set_defaults(function=function)
    if json:
        added.add_argument("--json", action="store_true", help="print JSON")
    return added


def group(among: Commands, name: str, summary: str) -> Commands:
    return among.add_parser(name, help=summary).add_subparsers(required=True, metavar="COMMAND")


def add_scope(to: ArgumentParser) -> None:
    to.add_argument("--scope", default="/", metavar="PATH", help="as in /support (/)")


def add_group(to: ArgumentParser, meaning: str = "join the group of that --session") -> None:
    to.add_argument("--group", action="store_true", help=meaning)


def add_with(to: ArgumentParser, meaning: str) -> None:
    to.add_argument("--with", dest="with_peer", metavar="KEY", help=meaning)
