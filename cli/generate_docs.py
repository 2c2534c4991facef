"""Writes the reference pages for the commands and the settings. `make docs` runs it."""

import ast
import inspect
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from memhouse_cli.command_tree import SECTIONS, memhouse
from memhouse_deploy.settings import Settings, variable
from memhouse_deploy.settings_sections import Section

REFERENCE = Path(__file__).parents[1] / "docs" / "reference"

COMMANDS_INTRODUCTION = """\
<!-- `make docs` writes this page from the commands in cli/memhouse_cli. Edit those. -->

# Commands

`memhouse --help` lists the commands, `memhouse COMMAND --help` describes one, and
`memhouse --version` prints the version. To complete commands and options with Tab in bash, zsh or
fish, see [`memhouse completion`](#memhouse-completion).

Most commands call a running deployment. After `memhouse up` they find its address and keys by
themselves. For any other deployment, set the
[services' addresses](settings.md#servers-and-addresses) and
[a credential](settings.md#the-command-line). The [glossary](glossary.md) explains terms such as
scope, Peer and statement.

A long option can be shortened while it stays unambiguous. If a value could be taken for an option,
write it as `--note=--value`, or put `--` before the positional arguments.

| Exit code | Meaning |
|---|---|
| 0 | It succeeded, or a signal stopped `up` or `serve`. |
| 1 | It failed, and standard error says why after `memhouse:`. Or its output pipe was closed. |
| 2 | The command line is not valid. |
| 130 | A signal, such as Ctrl-C, interrupted it. |"""

SETTINGS_INTRODUCTION = """\
<!-- `make docs` writes this page from deploy/memhouse_deploy/settings_sections.py. Edit that. -->

# Settings

Settings are environment variables. They are checked when a command starts, and an empty one counts
as unset."""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def _parameter_row(parameter: click.Parameter, ctx: click.Context) -> tuple[str, str]:
    record = parameter.get_help_record(ctx)
    assert record, "no parameter is hidden"
    return f"`{record[0]}`", " ".join(record[1].split())


def _command_blocks(name: str, parent: click.Context) -> Iterator[str]:
    """Yield the Markdown blocks for a command, and then those for its subcommands."""
    assert isinstance(parent.command, click.Group)
    command = parent.command.get_command(parent, name)
    assert command
    ctx = click.Context(command, parent, name)
    yield f"{'###' if parent.parent is None else '####'} `{ctx.command_path}`"
    yield inspect.cleandoc(command.help or "")
    if isinstance(command, click.Group):
        for subcommand in command.list_commands(ctx):
            yield from _command_blocks(subcommand, ctx)
    elif command.params:
        yield f"Usage: `{ctx.command_path} {' '.join(command.collect_usage_pieces(ctx))}`"
        rows = [_parameter_row(parameter, ctx) for parameter in command.params]
        yield _table(("Argument or option", "Meaning"), rows)


def commands_page() -> str:
    root = click.Context(memhouse, info_name="memhouse", **memhouse.context_settings)
    blocks = [COMMANDS_INTRODUCTION]
    for title, entries in SECTIONS.items():
        index = [(f"[`{name}`](#memhouse-{name})", e.summary) for name, e in entries.items()]
        blocks += [f"## {title}", _table(("Command", "What it does"), index)]
        blocks += [block for name in entries for block in _command_blocks(name, root)]
    return "\n\n".join(blocks) + "\n"


def _default(value: object) -> str:
    if value is None or isinstance(value, frozenset | tuple):
        return ""
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _allowed_values(schema: dict[str, Any]) -> str:
    """Put a setting's JSON Schema into words."""
    schema = schema.get("anyOf", [schema])[0]  # an optional setting's second alternative is null
    match schema:
        case {"enum": choices}:
            return " or ".join(f"`{choice}`" for choice in choices)
        case {"type": "boolean"}:
            return "`true` or `false`"
        case {"type": "array"}:
            return "A list, with commas"
        case {"minLength": length}:
            return f"{length} or more characters"
        case {"minimum": low, "maximum": high}:
            return f"{low:,} to {high:,}"
        case {"exclusiveMinimum": low, "maximum": high}:
            return f"Above {low:,}, up to {high:,}"
        case {"minimum": low}:
            return f"{low:,} or more"
        case {"format": "path"}:
            return "A path"
    return "Text"


def _field_docstrings(section: type[Section]) -> dict[str, str]:
    """Pydantic's `use_attribute_docstrings` would do this at every command's start, and slow it."""
    (definition,) = ast.parse(inspect.getsource(section)).body
    assert isinstance(definition, ast.ClassDef)
    docstrings = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                docstrings[name] = " ".join(text.split())
    return docstrings


def settings_page() -> str:
    blocks = [SETTINGS_INTRODUCTION]
    for section in Settings.__bases__:
        assert issubclass(section, Section)
        schemas = section.model_json_schema()["properties"]
        docstrings = _field_docstrings(section)
        rows = [
            (
                f"`{variable(name)}`",
                _default(field.default),
                _allowed_values(schemas[name]),
                docstrings[name],
            )
            for name, field in section.model_fields.items()
        ]
        blocks += [f"## {section.model_config['title']}", inspect.getdoc(section) or ""]
        blocks.append(_table(("Variable", "Default", "Values", "Meaning"), rows))
    return "\n\n".join(blocks) + "\n"


PAGES = {REFERENCE / "commands.md": commands_page, REFERENCE / "settings.md": settings_page}

if __name__ == "__main__":
    for path, render in PAGES.items():
        path.write_text(render(), encoding="utf-8")
