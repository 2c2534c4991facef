"""Parses and prints grants, which the command line spells as ROLE:PATH."""

import click

from memhouse.wire.json_codec import Json
from memhouse.wire.names import quote_if_odd
from memhouse_cli import options

ROLES = ("reader", "member", "curator", "admin")


class GrantType(click.ParamType[Json]):
    """Turns `member:/support` into a grant as the API spells it."""

    name = "grant"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Json:
        role, _, path = value.partition(":")
        if role not in (*ROLES, "deny"):
            self.fail(f"must start with {', '.join(ROLES)} or deny", param, ctx)
        return {"scope_path": path or "/", **({"deny": True} if role == "deny" else {"role": role})}


def grant_option(*, required: bool) -> options.Decorator:
    """`--grant` is required to create a person or a key, and optional to update one."""
    return click.option(
        "--grant",
        "grants",
        type=GrantType(),
        multiple=True,
        required=required,
        metavar="ROLE[:PATH]",
        shell_complete=options.suggest(*ROLES, "deny"),
        help=f"A role ({', '.join(ROLES)}) or deny, on a scope and those below it, as in "
        "member:/support or deny:/hr. Without a path, on /. Can be repeated."
        + ("" if required else " These replace all the earlier grants."),
    )


def with_formatted_grants(holder: Json) -> Json:
    """Return a person or a key with its grants as text, for a table."""
    grants = [
        f"{grant['role'] or 'deny'}:{quote_if_odd(grant['scope_path'])}"
        for grant in holder["grants"]
    ]
    return holder | {"grants": grants}
