"""`knowledge` and `explain`, and how every command prints a statement."""

from argparse import Namespace

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_deploy.commands.credentials import for_peer
from memhouse_deploy.commands.remote import Answer, call, every_page
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json

DATES = {
    "relevant_from": "holds from",
    "relevant_until": "holds until",
    "revalidate_after": "to be revalidated after",
    "expires_at": "expires at",
    "outdated_at": "outdated from",
}


def audience(item: Answer) -> str:
    """One that is held, for instance, has not reached other readers yet."""
    if not item["shared"]:
        return "private"
    return "shared" if item["state"] in ("active", "needs_revalidation") else "shared if active"


def print_statement(item: Answer) -> None:
    level = item["approved_target"] or item["target"]
    waits = [f"awaits {each}" + f" for {level}" * (each == "consent") for each in item["awaits"]]
    standing = [item["state"], *waits, item["sensitivity"], f"{item['target']} level"]
    standing += [audience(item)]
    standing += filter(None, [item["derivation"]])
    standing += [f"in {item['scope_path']}", f"revision {item['revision']}"]
    print(f"{item['id']}  {plain(item['statement'])}\n  {plain(', '.join(standing))}")


def print_statements(arguments: Namespace, items: list[Answer]) -> None:
    if arguments.json:
        print_json({"knowledge": items})
        return
    for item in items:
        print_statement(item)
    if not items:
        print("No statements.")


def source_line(source: Answer) -> str:
    where = f"document {source['document_key'] or source['document_id']}"
    parts = [
        f"message {source['message_id']}" if source["message_id"] else where,
        source["page"] and f"page {source['page']}",
        source["speaker_key"] and f"by {source['speaker_key']}",
        source["said_at"] and f"at {source['said_at']}",
        source["withdrawn"] and "withdrawn",
        source["basis"] != "extracted" and source["basis"],
    ]
    unseen = "words that you may not read" if source["span"] else "context only"
    words = f"“{source['words']}”" if source["words"] else f"({unseen})"
    return plain(f"{words} {', '.join(filter(None, parts))}")


def _producer_line(producer: Answer) -> str:
    return plain(
        "by {provider} {model} ({model_version}), "
        "prompt {prompt_version}, pipeline {pipeline_version}".format_map(producer)
    )


def _decision_line(decision: Answer) -> str:
    gate = f"Gate {decision['gate'].upper()}: " if decision["gate"] else ""
    line = f"{gate}{decision['verdict']} ({decision['reason']}), {decision['target']} level"
    if rule := decision["rule"]:
        owner = rule["scope_path"] or "the Account"
        line += ", by version {version} of the rule for {target}, {sensitivity}".format_map(rule)
        line += f" of {owner}"
    elif decision["actor_key"]:
        line += f", by {decision['actor_key']}"
    note = f": “{decision['note']}”" if decision["note"] else ""
    return f"{decision['created_at']}  {plain(line + note)}"


def _edge_line(edge: Answer, own_id: str) -> str:
    is_outward = edge["from_id"] == own_id
    relation = (
        "supported by" if edge["relation"] == "supports" and not is_outward else edge["relation"]
    )
    other = f"{edge['to_id' if is_outward else 'from_id']} “{plain(edge['other_statement'])}”"
    return f"{relation} {other}" + " (dismissed)" * bool(edge["dismissed_at"])


def _print_explanation(explanation: Answer) -> None:
    item, sources = explanation["knowledge"], explanation["sources"]
    print_statement(item)
    facts = [
        f"{item['evidence']} evidence, confidence {item['confidence']:g}, "
        f"corroboration {item['corroboration']}",
        *(f"{meaning} {item[name]}" for name, meaning in DATES.items() if item[name]),
        *(f"has consent for {level} level" for level in explanation["consents"]),
        *(f"replaces {each}" for each in explanation["replaces"]),
        explanation["replaced_by"] and f"replaced by {explanation['replaced_by']}",
        explanation["outdated_by"] and f"outdated by {explanation['outdated_by']}",
        *(f"rests on {each}" for each in explanation["input_ids"]),
        *(_edge_line(edge, item["id"]) for edge in explanation["edges"]),
    ]
    for fact in filter(None, facts):
        print(f"  {fact}")
    print(f"Sources ({explanation['source_count']})")
    for source in sources:
        print(f"  {source_line(source)}")
        if source["producer"] and source["span"]:
            print(f"    {_producer_line(source['producer'])}")
    print("Decisions")
    for decision in explanation["decisions"]:
        print(f"  {_decision_line(decision)}")
    print("History")
    for event in explanation["history"]:
        print("  {created_at}  {from_state} to {to_state} ({cause})".format_map(event))


async def list_all(arguments: Namespace, settings: Settings) -> None:
    items = await every_page(
        for_peer(settings, arguments.peer),
        "api_key",
        pb.ListKnowledgeRequest,
        "knowledge",
        scope_path=arguments.scope,
        peer_key=arguments.peer,
        state=arguments.state,
        include_descendants=True,
    )
    print_statements(arguments, items)


async def explain(arguments: Namespace, settings: Settings) -> None:
    wanted = {"knowledge_id": arguments.knowledge_id, "peer_key": arguments.peer}
    answer = await call(for_peer(settings, arguments.peer), "api_key", pb.ExplainRequest, **wanted)
    if arguments.json:
        print_json(answer)
    else:
        _print_explanation(answer["explanation"])
