"""`review`."""

from argparse import Namespace

from memhouse.governance.v1 import review_pb2 as pb
from memhouse_deploy.commands.knowledge import print_statement, source_line
from memhouse_deploy.commands.remote import Answer, call, every_page, fields_for
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json

DECISIONS_AT_ONCE = 1000
REASONS = {
    "rule": "its rule asks for review",
    "no_rule": "no rule covers it",
    "evidence": "its subject has not said it",
    "corroboration": "it has too few sources",
    "restricted": "it is restricted",
    "consent": "it needs consent",
    "contested": "its subject contests it",
    "contradicted": "a later statement contradicts it",
    "aged": "it has aged",
    "successor_erased": "what it was merged into has been erased",
}


async def list_all(arguments: Namespace, settings: Settings) -> None:
    only = {"scope_path": arguments.scope, "state": arguments.state, "deferred": arguments.deferred}
    reviews = await every_page(settings, "token", pb.ListReviewsRequest, "reviews", **only)
    if arguments.json:
        print_json({"reviews": reviews})
        return
    for review in reviews:
        print_statement(review["knowledge"])
        until = f", deferred until {review['deferred_until']}" if review["deferred_until"] else ""
        note = f": “{plain(review['note'])}”" if review["note"] else ""
        print(f"  waits as {REASONS.get(review['reason'], review['reason'])}{until}{note}")
        for source in review["sources"]:
            print(f"  {source_line(source)}")
        for rival in review["rivals"]:
            print(f"  later: {rival['knowledge']['id']}  {plain(rival['knowledge']['statement'])}")
            for source in rival["sources"]:
                print(f"    {source_line(source)}")
    if not reviews:
        print("Nothing waits for review.")


async def decide(arguments: Namespace, settings: Settings) -> None:
    ids, results = list(dict.fromkeys(arguments.ids)), []
    if arguments.revision is not None and len(ids) > 1:
        raise CommandFailed("--revision goes with one statement.")
    decision = fields_for(pb.DecideRequest, arguments)
    for at in range(0, len(ids), DECISIONS_AT_ONCE):
        batch = [decision | {"knowledge_id": each} for each in ids[at : at + DECISIONS_AT_ONCE]]
        results += (await call(settings, "token", pb.DecideBatchRequest, decisions=batch))[
            "results"
        ]
    if arguments.json:
        print_json({"results": results})
    else:
        for knowledge_id, result in zip(ids, results, strict=True):
            _print_result(knowledge_id, result)
    if failed := sum(result["decided"] is None for result in results):
        raise CommandFailed(f"{failed} of {len(results)} decisions failed.")


def _print_result(knowledge_id: str, result: Answer) -> None:
    if (decided := result["decided"]) is None:
        print(f"{plain(knowledge_id)}  {result['error']}")
    elif decided["knowledge"]:
        print_statement(decided["knowledge"])
    else:
        print(f"{decided['knowledge_id']}  {decided['state']}")
