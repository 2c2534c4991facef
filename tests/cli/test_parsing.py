"""How command lines are parsed, and how bad ones are refused. No command is run."""

import inspect
import shlex

import click
import pytest

from memhouse_cli.command_tree import ENTRIES, SECTIONS, memhouse
from memhouse_cli.main import LIBRARY_ENVIRONMENT, main
from memhouse_cli.parsing import Command


def parse(line):
    return memhouse(shlex.split(line), standalone_mode=False).start.keywords


def all_commands(group=memhouse, path=()):
    ctx = click.Context(group)
    for name in group.list_commands(ctx):
        command = group.get_command(ctx, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from all_commands(command, (*path, name))


@pytest.fixture
def run(monkeypatch, capsys):
    """Call the entry point with a line that runs no command. Return its code, stdout and stderr."""
    for name, value in LIBRARY_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)  # so that they are restored afterwards

    def call(line):
        monkeypatch.setattr("sys.argv", ["memhouse", *shlex.split(line)])
        return main(), *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("search bees", {"query": "bees", "scope": "/", "peer": None, "as_json": False}),
        ("search --peer=orla bees --json", {"query": "bees", "peer": "orla", "as_json": True}),
        ("search bees --include-d --lim 3", {"include_descendants": True, "limit": 3}),
        ("search bees --type message --type chunk", {"types": ("message", "chunk")}),
        ("search -- --help", {"query": "--help"}),
        ("search -40", {"query": "-40"}),
        ("ingest '- buy milk' --name '- x'", {"text": "- buy milk", "name": "- x"}),
        ("ingest '' --session=--odd", {"text": "", "session": "--odd", "wait": 30}),
        ("serve extraction", {"services": ("extraction",), "lanes": None}),
        ("serve extraction --lanes", {"lanes": ()}),
        ("serve extraction --lanes --wait", {"lanes": (), "wait": True}),
        ("serve extraction --lanes ingest dream", {"lanes": ("ingest", "dream")}),
        ("serve --lanes=dream extraction", {"services": ("extraction",), "lanes": ("dream",)}),
        ("up --port 0", {"port": 0, "data_dir": None}),
        ("key update k1", {"pin": None}),
        ("key update k1 --no-pin", {"pin": False}),
    ],
)
def test_a_command_line_gives_these_values(line, expected):
    values = parse(line)

    assert {name: values[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "Usage: memhouse"),
        ("key", "Usage: memhouse key"),
        ("serch bees", "Did you mean one of: 'search'"),
        ("key rotat k1", "'rotate'"),
        ("search", "Missing argument 'QUERY'"),
        ("search bees wasps", "unexpected extra argument"),
        ("search bees --limit ten", "'ten' is not a valid integer"),
        ("search bees --pear orla", "'--peer'"),
        ("search bees --peer", "'--peer' requires an argument"),
        ("ingest hello --s x", "No such option '--s'"),
        ("ingest hello --wait 301", "must be from 0 to 300 seconds"),
        ("ingest hello --wait nan", "must be from 0 to 300 seconds"),
        ("erase session chat --scope --preview --yes", "'--scope' requires an argument"),
        ("erase everything x", "'everything' is not one of"),
        ("up --port 65536", "must be a number from 0 to 65535"),
        ("serve database", "'database' is not one of"),
        ("key create ci", "Missing option '--grant'"),
        ("key create ci --grant owner:/", "must start with reader"),
        ("completion tcsh", "'tcsh' is not one of"),
    ],
)
def test_a_bad_command_line_exits_with_2_and_says_why(run, line, complaint):
    code, out, err = run(line)

    assert (code, out) == (2, "")
    assert complaint in err


def test_help_lists_every_command_under_its_section(run):
    code, out, _ = run("--help")

    assert code == 0
    for title, entries in SECTIONS.items():
        section = out.partition(f"\n{title}:\n")[2].partition("\n\n")[0]
        assert [line.split()[0] for line in section.splitlines()] == list(entries)


def test_every_command_and_parameter_has_help(run):
    for path, command in all_commands():
        code, out, _ = run(shlex.join([*path, "-h"]))

        assert code == 0
        assert out.startswith(f"Usage: memhouse {' '.join(path)} ")
        assert command.help, path
        assert all(parameter.help for parameter in command.params), path


def test_a_groups_help_cuts_no_summary_short(run):
    for path, command in all_commands():
        if isinstance(command, click.Group):
            summaries = run(shlex.join([*path, "--help"]))[1].partition("Commands:")[2]
            assert "..." not in summaries, path


def test_every_function_takes_the_parameters_of_its_command():
    for path, command in all_commands():
        assert command.name == path[-1]
        if isinstance(command, Command):
            values = {getattr(each, "argument", each.name): None for each in command.params}
            inspect.signature(command.callback).bind("settings", **values)
    assert {path[0] for path, _ in all_commands()} == set(ENTRIES)
