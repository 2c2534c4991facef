"""`me`: a person's control over the statements that are about them or that they said."""

import click

from memhouse.errors import NotFound, PermissionDenied
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse.governance.v1.sharing_pb2 import MakePrivateRequest
from memhouse.wire.json_codec import Json
from memhouse_cli import options, tag_options
from memhouse_cli.credentials import acting_for, is_signed_in
from memhouse_cli.output import print_json
from memhouse_cli.parsing import Group
from memhouse_cli.prompts import confirm
from memhouse_cli.rpc import call, fetch_all
from memhouse_cli.statement_output import print_statement, print_statements
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

group = Group("me", help="See and control what is held about you. Sign in first.")
target_argument = click.argument(
    "target",
    type=click.Choice(options.WIDER_TARGETS),
    help="The readers that the consent is for: those of its scope, or of the whole Account.",
)


@group.command("list")
@options.state
@click.option(
    "--awaits",
    type=click.Choice(("consent", "review")),
    help="List only statements that wait for your consent, or for a curator's review.",
)
@tag_options.filtering()
@options.as_json
async def list_own(
    settings: Settings, state: str | None, awaits: str | None, item_filter: Json, as_json: bool
) -> None:
    """List the statements that are about you or that you said."""
    statements = await fetch_all(
        settings,
        "token",
        pb.ListOwnKnowledgeRequest,
        "knowledge",
        state=state,
        awaits=awaits,
        filter=item_filter,
    )
    print_statements(statements, as_json=as_json)


@group.command()
@options.statement_id
@target_argument
@options.as_json
async def consent(settings: Settings, knowledge_id: str, target: str, as_json: bool) -> None:
    """Agree that more readers may see a statement about you.

    The gate rules or a curator must approve it too.
    """
    response = await call(
        settings, "token", pb.GiveConsentRequest, knowledge_id=knowledge_id, target=target
    )
    if as_json:
        print_json(response)
        return
    if response["knowledge"]:
        print_statement(response["knowledge"])
    print("Consent is recorded. It rises as soon as the gates or a curator clear it too.")


@group.command()
@options.statement_id
@target_argument
@options.as_json
async def withdraw(settings: Settings, knowledge_id: str, target: str, as_json: bool) -> None:
    """Withdraw your consent for a statement."""
    response = await call(
        settings, "token", pb.WithdrawConsentRequest, knowledge_id=knowledge_id, target=target
    )
    _print_outcome(response, as_json=as_json)


@group.command()
@options.statement_id
@click.option("--note", help="Tell the curator what is wrong with it.")
@options.as_json
async def contest(settings: Settings, knowledge_id: str, note: str | None, as_json: bool) -> None:
    """Dispute a statement: hide it until a curator decides."""
    response = await call(
        settings, "token", pb.ContestRequest, knowledge_id=knowledge_id, note=note
    )
    _print_outcome(response, as_json=as_json)


@group.command("confirm")
@options.statement_id
@options.as_json
async def confirm_statement(settings: Settings, knowledge_id: str, as_json: bool) -> None:
    """Say that an unconfirmed, contested or aged statement is true."""
    response = await call(settings, "token", pb.ConfirmRequest, knowledge_id=knowledge_id)
    _print_outcome(response, as_json=as_json)


@group.command()
@options.statement_id
@options.yes
@options.as_json
async def redact(settings: Settings, knowledge_id: str, yes: bool, as_json: bool) -> None:
    """Hide a statement permanently, and mask the words it came from."""
    if not yes:
        confirm("A redaction cannot be undone.")
    response = await call(settings, "token", pb.RedactRequest, knowledge_id=knowledge_id)
    _print_outcome(response, as_json=as_json)


@group.command("private")
@options.statement_id
@options.peer("The person who said it, if you call with an API key and not as that person.")
@options.as_json
async def make_private(
    settings: Settings, knowledge_id: str, peer: str | None, as_json: bool
) -> None:
    """Stop sharing something that you said with other readers."""
    as_signed_in = not peer and is_signed_in(settings)
    try:
        response = await call(
            acting_for(settings, peer),
            "token" if as_signed_in else "api_key",
            MakePrivateRequest,
            knowledge_id=knowledge_id,
            peer_key=peer,
        )
    except (NotFound, PermissionDenied) as refusal:
        if as_signed_in or peer:
            raise
        raise CommandFailed(f"{refusal} To act as its speaker, sign in or add --peer.") from None
    _print_outcome(response, as_json=as_json)
    if not as_json and response["knowledge"] and response["knowledge"]["id"] != knowledge_id:
        print("Your words no longer support the shared statement. Other sources of it stay.")


def _print_outcome(response: Json, *, as_json: bool) -> None:
    if as_json:
        print_json(response)
    elif response["knowledge"]:
        print_statement(response["knowledge"])
    else:
        print("Done.")
