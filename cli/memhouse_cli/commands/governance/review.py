"""`review`: a curator's queue, and the decisions that they make on it."""

from collections.abc import Sequence

import click

from memhouse.governance.v1 import review_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options, tag_options
from memhouse_cli.output import print_json, printable
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call, fetch_all
from memhouse_cli.statement_output import print_statement, source_line
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

DECISION_BATCH_SIZE = 1000
REASONS = {
    "rule": "its rule asks for review",
    "no_rule": "no rule covers it",
    "evidence": "its subject has not said it",
    "corroboration": "it has too few sources",
    "restricted": "it is restricted",
    "consent": "it needs consent",
    "contested": "its subject contests it",
    "contradicted": "a later statement contradicts it",
    "edited": "it was edited, and not approved",
    "aged": "it has aged",
    "successor_erased": "what it was merged into has been erased",
}

group = Group(
    "review", help="Decide on the statements that wait for review. Sign in as a curator first."
)
ids_argument = click.argument(
    "ids", nargs=-1, required=True, metavar="ID...", help="The statements' ids."
)
decision_options = options.all_of(
    click.option("--note", help="Your reason, which is kept with the decision."),
    click.option(
        "--revision",
        type=int,
        metavar="N",
        help="The revision at which you saw the statement. Needed if it is not in the queue.",
    ),
    options.as_json,
)


@group.command("list")
@click.option("--scope", metavar="PATH", help="List only this scope and the scopes below it.")
@options.state
@click.option("--deferred", is_flag=True, help="List the deferred statements instead.")
@tag_options.filtering()
@options.as_json
async def list_queue(
    settings: Settings,
    scope: str | None,
    state: str | None,
    deferred: bool,
    item_filter: Json,
    as_json: bool,
) -> None:
    """Show what waits for review, with the reason and the evidence."""
    filters = {"scope_path": scope, "state": state, "deferred": deferred, "filter": item_filter}
    reviews = await fetch_all(settings, "token", pb.ListReviewsRequest, "reviews", **filters)
    if as_json:
        print_json({"reviews": reviews})
        return
    for review in reviews:
        _print_review(review)
    if not reviews:
        print("Nothing waits for review.")


@group.command()
@ids_argument
@click.option(
    "--revalidate-after",
    metavar="TIME",
    help="When to check them again, in ISO 8601. By default, as their rule says.",
)
@click.option(
    "--expires-at",
    metavar="TIME",
    help="When they expire, in ISO 8601. By default, as their rule says.",
)
@decision_options
async def approve(
    settings: Settings,
    ids: tuple[str, ...],
    revalidate_after: str | None,
    expires_at: str | None,
    note: str | None,
    revision: int | None,
    as_json: bool,
) -> None:
    """Accept statements, so that their readers see them."""
    dates = {"revalidate_after": revalidate_after, "expires_at": expires_at}
    await _decide(settings, "approve", ids, note, revision, as_json, **dates)


@group.command()
@ids_argument
@decision_options
async def reject(
    settings: Settings, ids: tuple[str, ...], note: str | None, revision: int | None, as_json: bool
) -> None:
    """Refuse statements, so that no read returns them."""
    await _decide(settings, "reject", ids, note, revision, as_json)


@group.command()
@options.statement_id
@decision_options
async def restore(
    settings: Settings, knowledge_id: str, note: str | None, revision: int | None, as_json: bool
) -> None:
    """Undo a curator's rejection of a statement."""
    await _decide(settings, "restore", [knowledge_id], note, revision, as_json)


@group.command()
@ids_argument
@click.option(
    "--by",
    metavar="ID",
    help="The statement that takes over. By default, the later one that contradicts each.",
)
@decision_options
async def supersede(
    settings: Settings,
    ids: tuple[str, ...],
    by: str | None,
    note: str | None,
    revision: int | None,
    as_json: bool,
) -> None:
    """Mark statements as replaced by a later one. An earlier --as-of still finds them."""
    await _decide(settings, "supersede", ids, note, revision, as_json, successor_id=by)


@group.command()
@options.statement_id
@click.argument("statement", required=False, metavar="[TEXT]", help="The new wording.")
@click.option(
    "--sensitivity", type=click.Choice(options.SENSITIVITIES), help="The new sensitivity."
)
@click.option(
    "--approve",
    is_flag=True,
    help="Also approve the new statement, if the gate rules leave it waiting.",
)
@decision_options
async def edit(
    settings: Settings,
    knowledge_id: str,
    statement: str | None,
    sensitivity: str | None,
    approve: bool,
    note: str | None,
    revision: int | None,
    as_json: bool,
) -> None:
    """Replace a statement with a new wording or sensitivity.

    The new statement has the same sources, and goes through the gate rules. If the old one was
    waiting, the new one waits too, unless you give --approve.
    """
    changes = {"statement": statement, "sensitivity": sensitivity, "approve": approve}
    await _decide(settings, "edit", [knowledge_id], note, revision, as_json, **changes)


@group.command()
@ids_argument
@click.option(
    "--into", required=True, metavar="ID", help="The statement that stays, and gains their sources."
)
@decision_options
async def merge(
    settings: Settings,
    ids: tuple[str, ...],
    into: str,
    note: str | None,
    revision: int | None,
    as_json: bool,
) -> None:
    """Merge duplicate statements into another."""
    await _decide(settings, "merge", ids, note, revision, as_json, into_id=into)


@group.command()
@ids_argument
@click.option(
    "--until",
    metavar="TIME",
    help="When they return to the queue, in ISO 8601. By default, in a week.",
)
@decision_options
async def defer(
    settings: Settings,
    ids: tuple[str, ...],
    until: str | None,
    note: str | None,
    revision: int | None,
    as_json: bool,
) -> None:
    """Take statements off the queue for a while."""
    await _decide(settings, "defer", ids, note, revision, as_json, deferred_until=until)


@group.command()
@ids_argument
@click.option(
    "--to",
    "target",
    required=True,
    type=click.Choice(options.WIDER_TARGETS),
    help="Who may then read them: the readers of their scope, or of the whole Account.",
)
@decision_options
async def promote(
    settings: Settings,
    ids: tuple[str, ...],
    target: str,
    note: str | None,
    revision: int | None,
    as_json: bool,
) -> None:
    """Show statements to more readers.

    A private statement also needs the consent of the person whom it is about.
    """
    await _decide(settings, "promote", ids, note, revision, as_json, target=target)


async def _decide(
    settings: Settings,
    action: str,
    ids: Sequence[str],
    note: str | None,
    revision: int | None,
    as_json: bool,
    **fields: object,
) -> None:
    """Make the same decision on each statement. Each succeeds or fails by itself."""
    ids, results = list(dict.fromkeys(ids)), []
    if revision is not None and len(ids) > 1:
        raise CommandFailed("--revision goes with one statement.")
    decision = {"action": action, "note": note, "revision": revision, **fields}
    decisions = [decision | {"knowledge_id": each} for each in ids]
    for start in range(0, len(decisions), DECISION_BATCH_SIZE):
        batch = decisions[start : start + DECISION_BATCH_SIZE]
        response = await call(settings, "token", pb.DecideBatchRequest, decisions=batch)
        results += response["results"]
    if as_json:
        print_json({"results": results})
    else:
        for knowledge_id, result in zip(ids, results, strict=True):
            _print_result(knowledge_id, result)
    if failed := sum(result["decided"] is None for result in results):
        raise CommandFailed(f"{failed} of {len(results)} decisions failed.")


def _print_review(review: Json) -> None:
    print_statement(review["knowledge"])
    until = f", deferred until {review['deferred_until']}" if review["deferred_until"] else ""
    note = f": “{printable(review['note'])}”" if review["note"] else ""
    print(f"  waits as {REASONS.get(review['reason'], review['reason'])}{until}{note}")
    for source in review["sources"]:
        print(f"  {source_line(source)}")
    for contradiction in review["rivals"]:
        later = contradiction["knowledge"]
        print(f"  later: {later['id']}  {printable(later['statement'])}")
        for source in contradiction["sources"]:
            print(f"    {source_line(source)}")


def _print_result(knowledge_id: str, result: Json) -> None:
    if (decided := result["decided"]) is None:
        print(f"{printable(knowledge_id)}  {result['error']}")
    elif decided["knowledge"]:
        print_statement(decided["knowledge"])
    else:
        print(f"{decided['knowledge_id']}  {decided['state']}")
