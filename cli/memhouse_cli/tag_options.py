"""The options that attach tags and metadata, and those that filter by them and by more.

Each set of options reaches its command as one argument, which is JSON as the API takes it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import click

from memhouse.wire.metadata import Metadata, parse_scalar
from memhouse_cli.options import Decorator, all_of, suggest

ROLES = ("user", "assistant", "system", "tool")
KINDS = ("fact", "preference", "relation", "skill", "plan", "event", "instruction")


def _metadata(pairs: tuple[str, ...]) -> Metadata:
    parts = [pair.partition("=") for pair in pairs]
    if not all(key and equals for key, equals, _ in parts):
        raise click.BadParameter("must be KEY=VALUE, as in ticket=4711")
    return {key: parse_scalar(value) for key, _, value in parts}


class FieldOption(click.Option):
    """An option whose value, if it is given, becomes one field of the command's `argument`."""

    def __init__(
        self, names: Sequence[str], argument: str, convert: Callable[[Any], object], **settings: Any
    ) -> None:
        super().__init__(names, callback=self._store, expose_value=False, **settings)
        self.argument, self._convert = argument, convert

    def _store(self, ctx: click.Context, _: click.Parameter, value: object) -> None:
        fields = ctx.params.setdefault(self.argument, {})
        if value not in (None, ()):
            fields[self.name] = self._convert(value)


def _field_option(
    argument: str, field: str, flag: str, convert: Callable[[Any], object] = str, **settings: Any
) -> Decorator:
    return click.option(
        flag, field, cls=FieldOption, argument=argument, convert=convert, **settings
    )


def _tag_and_meta(argument: str, tag_help: str, meta_help: str) -> list[Decorator]:
    return [
        _field_option(argument, "tags", "--tag", list, multiple=True, metavar="TAG", help=tag_help),
        _field_option(
            argument,
            "metadata",
            "--meta",
            _metadata,
            multiple=True,
            metavar="KEY=VALUE",
            help=meta_help,
        ),
    ]


def tagging(what: str) -> Decorator:
    """`--tag` and `--meta`, as the argument `tagged`: the fields to add to a request."""
    return all_of(
        *_tag_and_meta(
            "tagged",
            f"A tag for {what}. Can be repeated.",
            f"Metadata for {what}. 7 and true keep their types, unless they are in double quotes. "
            "Can be repeated.",
        )
    )


def filtering(
    *, session_flag: str = "--session", of_documents: bool = False, of_messages: bool = False
) -> Decorator:
    """The options of a filter, as the argument `item_filter`."""

    def option(field: str, flag: str, metavar: str, meaning: str, *values: str) -> Decorator:
        completer = suggest(*values) if values else None
        return _field_option(
            "item_filter", field, flag, metavar=metavar, help=meaning, shell_complete=completer
        )

    options = _tag_and_meta(
        "item_filter",
        "Only what has this tag. Can be repeated, and then all must be there.",
        "Only what has this metadata. Can be repeated.",
    )
    role = option("role", "--role", "ROLE", "Only from turns with this role.", *ROLES)
    if of_messages:
        options.append(role)
    elif not of_documents:
        options += [
            option("session_id", session_flag, "NAME", "Only from this conversation."),
            role,
            option("kind", "--kind", "KIND", "Only statements of this kind, such as plan.", *KINDS),
        ]
    options += [
        option("since", "--since", "TIME", "Only from this time or later, in ISO 8601."),
        option("until", "--until", "TIME", "Only from this time or earlier."),
    ]
    return all_of(*options)
