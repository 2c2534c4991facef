"""`knowledge` and `explain`: list statements, and show where one came from."""

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options, tag_options
from memhouse_cli.credentials import acting_for
from memhouse_cli.output import print_json, print_tags, printable
from memhouse_cli.parsing import command
from memhouse_cli.rpc import call, fetch_all
from memhouse_cli.statement_output import print_statement, print_statements, source_line
from memhouse_deploy.settings import Settings

DATES = {
    "relevant_from": "holds from",
    "relevant_until": "holds until",
    "revalidate_after": "to be revalidated after",
    "expires_at": "expires at",
    "outdated_at": "outdated from",
}
SUPPORTS = {
    "verbatim": "it restates its source",
    "verified": "a model found that it follows from its source",
    "given": "its author or a curator wrote it",
    "unchecked": "release 0.1.0 stored it, and it has not been verified since",
}


@command("knowledge")
@options.reader
@options.scope("List this scope and the scopes below it.")
@options.state
@tag_options.filtering()
@options.as_json
async def list_statements(
    settings: Settings,
    peer: str | None,
    scope: str,
    state: str | None,
    item_filter: Json,
    as_json: bool,
) -> None:
    """List the statements (extracted facts) that a reader may see.

    Each is marked `private`, `shared`, or `shared if active` while it is held or has ended.
    """
    statements = await fetch_all(
        acting_for(settings, peer),
        "api_key",
        pb.ListKnowledgeRequest,
        "knowledge",
        scope_path=scope,
        peer_key=peer,
        state=state,
        filter=item_filter,
        include_descendants=True,
    )
    print_statements(statements, as_json=as_json)


@command()
@options.statement_id
@options.reader
@options.as_json
async def explain(settings: Settings, knowledge_id: str, peer: str | None, as_json: bool) -> None:
    """Show why a statement is believed: its sources, the decisions on it, and its history."""
    fields = {"knowledge_id": knowledge_id, "peer_key": peer}
    response = await call(acting_for(settings, peer), "api_key", pb.ExplainRequest, **fields)
    if as_json:
        print_json(response)
    else:
        _print_explanation(response["explanation"])


def _print_explanation(explanation: Json) -> None:
    statement, sources = explanation["knowledge"], explanation["sources"]
    print_statement(statement)
    facts = [
        f"support {statement['support']}: {SUPPORTS[statement['support']]}",
        f"{statement['evidence']} evidence, confidence {statement['confidence']:g}, "
        f"corroboration {statement['corroboration']}",
        *(f"{meaning} {statement[name]}" for name, meaning in DATES.items() if statement[name]),
        *(f"has consent for {level} level" for level in explanation["consents"]),
        *(f"replaces {each}" for each in explanation["replaces"]),
        explanation["replaced_by"] and f"replaced by {explanation['replaced_by']}",
        explanation["outdated_by"] and f"outdated by {explanation['outdated_by']}",
        *(f"rests on {each}" for each in explanation["input_ids"]),
        *(_edge_line(edge, statement["id"]) for edge in explanation["edges"]),
    ]
    for fact in filter(None, facts):
        print(f"  {fact}")
    print(f"Sources ({explanation['source_count']})")
    for source in sources:
        print(f"  {source_line(source)}")
        print_tags(source, 4)
        if source["producer"] and not source["only_context"]:
            print(f"    {_producer_line(source['producer'])}")
    print("Decisions")
    for decision in explanation["decisions"]:
        print(f"  {_decision_line(decision)}")
    print("History")
    for event in explanation["history"]:
        print("  {created_at}  {from_state} to {to_state} ({cause})".format_map(event))


def _producer_line(producer: Json) -> str:
    return printable(
        "by {provider} {model} ({model_version}), "
        "prompt {prompt_version}, pipeline {pipeline_version}".format_map(producer)
    )


def _decision_line(decision: Json) -> str:
    gate = f"Gate {decision['gate'].upper()}: " if decision["gate"] else ""
    line = f"{gate}{decision['verdict']} ({decision['reason']}), {decision['target']} level"
    if rule := decision["rule"]:
        owner = rule["scope_path"] or "the Account"
        line += ", by version {version} of the rule for {target}, {sensitivity}".format_map(rule)
        line += f" of {owner}"
    elif decision["actor_key"]:
        line += f", by {decision['actor_key']}"
    note = f": “{decision['note']}”" if decision["note"] else ""
    return f"{decision['created_at']}  {printable(line + note)}"


def _edge_line(edge: Json, own_id: str) -> str:
    is_outward = edge["from_id"] == own_id
    relation = (
        "supported by" if edge["relation"] == "supports" and not is_outward else edge["relation"]
    )
    other = f"{edge['to_id' if is_outward else 'from_id']} “{printable(edge['other_statement'])}”"
    return f"{relation} {other}" + " (dismissed)" * bool(edge["dismissed_at"])
