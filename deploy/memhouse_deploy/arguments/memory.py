"""The commands that store and read: messages, knowledge, documents and connectors."""

from pathlib import Path

from memhouse_deploy.arguments.building import (
    Commands,
    add_group,
    add_scope,
    add_with,
    command,
    group,
    wait,
)


def memory(commands: Commands) -> None:
    ingest = command(
        commands, "ingest", "memory:ingest", "store a message, and show its facts", json=True
    )
    ingest.add_argument("text")
    ingest.add_argument("--peer", metavar="KEY", help="the speaker")
    ingest.add_argument("--name", help="the speaker's name, needed the first time")
    ingest.add_argument("--session", help="the conversation (one of the speaker's own)")
    ingest.add_argument("--role", help="user (the default), assistant, system or tool")
    add_with(ingest, "the person that an assistant's, a tool's or a system turn is for")
    ingest.add_argument("--at", metavar="TIME", help="when it was said, in ISO 8601")
    ingest.add_argument("--wait", type=wait, default=30, metavar="SECONDS", help="for facts (30)")
    search = command(
        commands, "search", "memory:search", "search facts, messages and files", json=True
    )
    search.add_argument("query")
    search.add_argument("--peer", metavar="KEY", help="the reader")
    search.add_argument("--limit", type=int, metavar="N", help="the most results (10)")
    search.add_argument("--as-of", metavar="TIME", help="what held then, in ISO 8601")
    search.add_argument("--type", action="append", help="only knowledge, message or chunk")
    search.add_argument("--include-descendants", action="store_true", help="of the scope")
    context = command(
        commands, "context", "memory:context", "write what is known, for a prompt", json=True
    )
    context.add_argument("--peer", metavar="KEY", help="the reader")
    context.add_argument("--session", help="a conversation to summarise")
    context.add_argument("--budget", type=int, metavar="CHARS", help="the most text (4000)")
    mcp = command(commands, "mcp", "mcp:serve", "give an agent these as MCP tools, over stdio")
    mcp.add_argument("--peer", metavar="KEY", help="the speaker and the reader")
    mcp.add_argument("--name", help="their name, needed the first time")
    mcp.add_argument("--session", help="the conversation (one of their own)")
    for each in (ingest, mcp):
        add_group(each)
    for each in (ingest, search, context, mcp):
        add_scope(each)


def knowledge(commands: Commands) -> None:
    listing = command(commands, "knowledge", "knowledge:list_all", "list statements", json=True)
    listing.add_argument("--state", help="only those in this state")
    add_scope(listing)
    explain = command(commands, "explain", "knowledge:explain", "say why one is held", json=True)
    explain.add_argument("knowledge_id", metavar="ID")
    for each in (listing, explain):
        each.add_argument("--peer", metavar="KEY", help="the reader")


def documents(commands: Commands) -> None:
    add = command(commands, "add", "documents:add", "store files and folders", json=True)
    add.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    add.add_argument("--key", help="the document's name, for one file (its file name)")
    add.add_argument(
        "--shared", action="store_true", help="for every reader (a person's is theirs alone)"
    )
    add.add_argument("--wait", type=wait, default=300, metavar="SECONDS", help="for each (300)")
    documents = group(commands, "document", "list and delete documents")
    listing = command(documents, "list", "documents:list_all", "list a scope's", json=True)
    listing.add_argument("--status", help="only those with this status")
    delete = command(documents, "delete", "documents:delete", "delete one, leaving a tombstone")
    delete.add_argument("document_id", metavar="ID")
    for each in (add, listing):
        add_scope(each)
        each.add_argument("--peer", metavar="KEY", help="who is uploading, or reading")


def connectors(commands: Commands) -> None:
    connectors = group(commands, "connector", "keep documents in step with a folder or a bucket")
    command(connectors, "list", "connectors:list_all", "list them", json=True)
    create = command(connectors, "create", "connectors:create", "make one, and sync it", json=True)
    sync = command(connectors, "sync", "connectors:sync", "sync one now", json=True)
    show = command(connectors, "show", "connectors:show", "show its last sync", json=True)
    pause = command(connectors, "pause", "connectors:pause", "stop syncing one")
    resume = command(connectors, "resume", "connectors:resume", "go on syncing one")
    delete = command(
        connectors, "delete", "connectors:delete", "remove one, and keep its documents"
    )
    for each in (create, sync, show, pause, resume, delete):
        each.add_argument("name")
    for each in (create, sync):
        each.add_argument("--wait", type=wait, default=60, metavar="SECONDS", help="(60)")
    create.add_argument("location", help="a folder, or https://HOST/BUCKET/PREFIX")
    add_scope(create)
    create.add_argument("--every", type=int, metavar="SECONDS", help="between syncs (300)")
    create.add_argument("--access-key-ref", metavar="REF", help="env:NAME or file:PATH")
    create.add_argument("--secret-key-ref", metavar="REF", help="env:NAME or file:PATH")
    create.add_argument("--region", help="the bucket's")
