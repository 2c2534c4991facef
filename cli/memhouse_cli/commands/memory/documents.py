"""`document`: lists and deletes documents."""

import click

from memhouse.document.v1 import document_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options, tag_options
from memhouse_cli.credentials import acting_for
from memhouse_cli.output import print_listing
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call, fetch_all
from memhouse_deploy.settings import Settings

STATUSES = ("pending", "completed", "repairable", "terminal", "deleted")

group = Group("document", help="List and delete documents. `memhouse add` stores them.")


@group.command("list")
@options.reader
@options.scope("List this scope and the scopes below it.")
@click.option(
    "--status",
    metavar="STATUS",
    shell_complete=options.suggest(*STATUSES),
    help="List only documents with this status, such as pending or completed.",
)
@tag_options.filtering(of_documents=True)
@options.as_json
async def list_documents(
    settings: Settings,
    peer: str | None,
    scope: str,
    status: str | None,
    item_filter: Json,
    as_json: bool,
) -> None:
    """List the documents that a reader may see."""
    documents = await fetch_all(
        acting_for(settings, peer),
        "api_key",
        pb.ListDocumentsRequest,
        "documents",
        scope_path=scope,
        peer_key=peer,
        status=status,
        filter=item_filter,
        include_descendants=True,
    )
    print_listing("documents", documents, as_json=as_json)


@group.command()
@click.argument("document_id", metavar="ID", help="The document's id.")
async def delete(settings: Settings, document_id: str) -> None:
    """Delete a document.

    The statements that only it supports are retracted. A record of it (a tombstone) stays, which
    `memhouse erase document` removes too.
    """
    response = await call(settings, "api_key", pb.DeleteDocumentRequest, document_id=document_id)
    print(f"Deleted. Statements retracted: {response['retracted_count']}")
