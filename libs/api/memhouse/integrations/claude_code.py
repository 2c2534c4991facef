"""The `memhouse-hook` command: gives a coding agent a project's memory, and stores its turns.

Claude Code runs it for an event, with the event's JSON on standard input. Exit status 2 would block
the agent, so it is never used.
"""

import argparse
import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from memhouse.client import Client
from memhouse.errors import MemhouseError
from memhouse.integrations.chat_history import Message, fingerprint, message_of
from memhouse.integrations.claude_code_transcript import latest_prompts, looks_generated
from memhouse.integrations.connection import Connection, Pending, require_id
from memhouse.integrations.conversation import Conversation
from memhouse.integrations.times import now
from memhouse.wire.json_values import Json

START_BUDGET_CHARS = 4000
PROMPT_BUDGET_CHARS = 1500  # each prompt's block stays in the agent's context
MAX_BUDGET_CHARS = 9000  # Claude Code shows only a preview of more than 10,000
RESENT_PROMPTS = 20  # so that an interrupted turn, or one during an outage, is stored later
MAX_PROMPT_CHARS = 2**18  # a message may have 1 MiB, and one that is refused fails its batch
RETRY_SECONDS = 0.3  # each event is a new process, so no circuit breaker spares it the wait


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.prog}: {message}\n")


def _parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="memhouse-hook",
        description="Run it as Claude Code's SessionStart, UserPromptSubmit, Stop and SessionEnd "
        "hook. It recalls a project's memory, and stores each turn.",
    )
    parser.add_argument("--peer", required=True, help="whose memory it is")
    parser.add_argument("--name", help="their name, as facts will spell it")
    parser.add_argument("--scope", help="by default, one for each project under /projects")
    parser.add_argument("--timeout", type=float, help="seconds to wait for memhouse (default: 2)")
    parser.add_argument(
        "--prompt-budget",
        type=int,
        default=PROMPT_BUDGET_CHARS,
        help="characters of memory for each prompt, or 0 for none (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    if not 0 <= options.prompt_budget <= MAX_BUDGET_CHARS:
        parser.error(f"--prompt-budget must be between 0 and {MAX_BUDGET_CHARS}")
    return options


def project_scope(folder: Path) -> str:
    """One scope for a repository, its folders and its worktrees. Namesakes get different ones."""
    root = folder = folder.resolve()
    for each in (folder, *folder.parents):
        if each == Path.home().resolve():  # a repository of dotfiles is no project
            break
        if (marker := each / ".git").exists():
            link = marker.read_text(errors="replace") if marker.is_file() else ""
            main = re.match(r"gitdir: (.+)[/\\]\.git[/\\]worktrees[/\\]", link)
            root = (each / main[1]).resolve() if main else each
            break
    name = re.sub(r"[^\w.-]+", "-", root.name)[:64]
    return f"/projects/{name}-{fingerprint(str(root))[:8]}"


def _has_transcript(event: Json) -> bool:
    """Claude Code's versions with a `prompt_id` mark who wrote each prompt of a transcript."""
    return bool(event.get("prompt_id") and event.get("transcript_path"))


def _store(conversation: Conversation, event: Json) -> Pending[Any] | None:
    said = [
        Message("user", _typed_prompt(event)),
        message_of({"role": "assistant", "content": event.get("last_assistant_message")}),
    ]
    if not _has_transcript(event):
        said = [each for each in said if each.text]
        return conversation.store_new(said) if said else None
    rows = []
    for prompt in latest_prompts(Path(event["transcript_path"]).expanduser(), RESENT_PROMPTS):
        row = conversation.row(Message("user", prompt.text[:MAX_PROMPT_CHARS]), prompt.id)
        # The session is left out of the id, since a fork copies its prompts to a new one.
        request_id = fingerprint(conversation.peer_key, prompt.id)
        rows.append(row | {"occurred_at": prompt.typed_at, "request_id": request_id})
    if (reply := said[1]).text and event["hook_event_name"] == "Stop":
        row = conversation.row(reply, fingerprint(event["prompt_id"], reply.text))
        rows.append(row | {"occurred_at": now()})
    if not rows:
        return None
    return conversation.connection.write("store the turn", lambda: conversation.send(rows), None)


def _typed_prompt(event: Json) -> str:
    """Empty if the event has no prompt, or shows that the person did not write it."""
    text = message_of({"content": event.get("prompt")}).text
    is_typed = event.get("source", "user") in ("user", "sdk") and not looks_generated(text)
    return text if is_typed else ""


def handle(event: Json, client: Client, options: argparse.Namespace) -> Json:
    """Return the hook's output."""
    name, errors = event["hook_event_name"], list[MemhouseError]()
    if event.get("agent_id"):  # a subagent, whose prompts are the main agent's words
        return {}
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".")
    scope_path = options.scope or project_scope(folder)
    connection = Connection(client, scope_path, options.timeout, errors.append)
    conversation = Conversation(connection, options.peer, event["session_id"], options.name)
    recall = write = None
    if name == "SessionStart":
        recall = replace(conversation, budget_chars=START_BUDGET_CHARS).recall(
            "", with_session=event.get("source") == "compact"
        )
    elif name in ("UserPromptSubmit", "Stop", "SessionEnd"):
        if options.prompt_budget and (prompt := _typed_prompt(event)):
            recall = replace(conversation, budget_chars=options.prompt_budget).recall(prompt)
        write = _store(conversation, event)
    output: Json = {}
    if block := recall and recall.wait():
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": block}
    if write:
        write.wait()
    return output | ({"systemMessage": str(errors[0])} if errors else {})


def main(arguments: list[str] | None = None) -> int:
    """A mistake in the hook's settings exits with 1, which Claude Code shows and goes past."""
    options = _parse_arguments(arguments)
    try:
        require_id("--peer", options.peer)
        event = json.load(sys.stdin.buffer)
        with Client(retry_seconds=RETRY_SECONDS) as client:
            output = handle(event, client, options)
    except MemhouseError as error:
        print(f"memhouse-hook: {error}", file=sys.stderr)
        return 1
    except (ValueError, LookupError, TypeError, OSError) as error:  # it may quote a prompt
        print(f"memhouse-hook: cannot read the event ({type(error).__name__}).", file=sys.stderr)
        return 1
    if output:
        print(json.dumps(output))
    return 0


if __name__ == "__main__":
    sys.exit(main())
