"""How every command prints a statement and its sources."""

from memhouse.wire.json_codec import Json
from memhouse_cli.output import print_json, print_tags, printable

NOTE_AUTHORS = {"person": "", "agent": "the agent ", "assistant": "the assistant of "}


def audience(statement: Json) -> str:
    """Say who can read it. A shared statement reaches other readers only while it is active."""
    if not statement["shared"]:
        return "private"
    is_active = statement["state"] in ("active", "needs_revalidation")
    return "shared" if is_active else "shared if active"


def note_mark(item: Json) -> str:
    """What to print before a statement's or a search result's text, if it is a note."""
    if not item["note_by"]:
        return ""
    return f"note by {NOTE_AUTHORS[item['note_by']]}{item['author_key']}: "


def print_statement(statement: Json) -> None:
    level = statement["approved_target"] or statement["target"]
    waits = [
        f"awaits {each}" + f" for {level}" * (each == "consent") for each in statement["awaits"]
    ]
    labels = [statement["state"], *waits, statement["sensitivity"], f"{statement['target']} level"]
    labels += [audience(statement)]
    labels += filter(None, [statement["derivation"], statement["support"]])
    labels += [f"in {statement['scope_path']}", f"revision {statement['revision']}"]
    text = printable(note_mark(statement) + statement["statement"])
    print(f"{statement['id']}  {text}\n  {printable(', '.join(labels))}")
    print_tags(statement, 2)


def print_statements(statements: list[Json], *, as_json: bool) -> None:
    if as_json:
        print_json({"knowledge": statements})
        return
    for statement in statements:
        print_statement(statement)
    if not statements:
        print("No statements.")


def source_line(source: Json) -> str:
    where = f"document {source['document_key'] or source['document_id']}"
    parts = [
        f"message {source['message_id']}" if source["message_id"] else where,
        source["page"] and f"page {source['page']}",
        source["speaker_key"] and f"by {source['speaker_key']}",
        source["said_at"] and f"at {source['said_at']}",
        source["withdrawn"] and "withdrawn",
        source["basis"] != "extracted" and source["basis"],
    ]
    unseen = "context only" if source["only_context"] else "words that you may not read"
    words = f"“{source['words']}”" if source["words"] else f"({unseen})"
    return printable(f"{words} {', '.join(filter(None, parts))}")
