"""`backfill`: imports chats and memories. `memhouse_history` reads the file, and this sends it."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
from tqdm import tqdm

from memhouse.errors import MemhouseError, PermissionDenied
from memhouse.ingest.v1.directory_pb2 import ListScopesRequest
from memhouse.ingest.v1.ingest_pb2 import IngestRequest
from memhouse.wire.json_codec import Json, request_of
from memhouse_cli import options, tag_options
from memhouse_cli.commands.transfer.backfill_calls import RetryingCaller
from memhouse_cli.commands.transfer.backfill_notes import NoteSender
from memhouse_cli.commands.transfer.backfill_report import BackfillReport
from memhouse_cli.commands.transfer.backfill_sender import BatchSender
from memhouse_cli.commands.transfer.backfill_sharing import ScopeSharer
from memhouse_cli.credentials import with_backfill_key
from memhouse_cli.output import print_json, printable
from memhouse_cli.parsing import command
from memhouse_cli.rpc import connect, fetch_all
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_history.entries import (
    NAMELESS,
    Choices,
    Entry,
    Noted,
    PrivateScope,
    Said,
    SharedScope,
    Unreadable,
    with_tags,
)
from memhouse_history.format_detection import History, history_at
from memhouse_rpc.wire_values import parse_time
from memhouse_store import scopes

SCOPES_WIDTH = 200
SUMMARY = (
    "Read as {format}. Messages: {messages:,}. Speakers: {speakers:,}. Sessions: {sessions:,}. "
    "Scopes: {scopes:,} ({private_scopes:,} private). Other records skipped: {not_messages:,}."
)
NOTES_SUMMARY = (
    "Read as {format}. Notes: {notes:,}. People: {speakers:,}. "
    "Other records skipped: {not_messages:,}."
)
NOTES_ESTIMATED = "Notes are stored as given, with no extraction. Nothing was sent."
INACTIVE_WARNING = (
    "Notes that are stored but not active: {:,}. A gate rule holds them back, as it does a "
    "password (see `memhouse review list`), or the same text was replaced or forgotten earlier."
)
ESTIMATED = (
    "Extracting them all would take about {model_calls:,} model calls, {input_tokens:,} input "
    "tokens and {output_tokens:,} output tokens. Nothing was sent."
)
SHARED = "Shared scopes, whose facts go to every reader unless they are personal: {}"
UNNAMED_SPEAKER_WARNING = (
    f"The file names no speaker, so its messages are stored as the Peer {NAMELESS}. "
    "To name one, pass --peer KEY now: it cannot be changed later."
)
SENT = (
    "Stored {stored:,}. Skipped {stored_before:,} that were stored before, or stored and erased, "
    "of which {differing:,} differ."
)
SENT_COUNTS = ("stored", "stored_before", "differing", "inactive")
NEXT_STEPS = (
    "Facts follow in the background: see `memhouse operations lanes`. "
    "To search them, give --scope or --include-descendants."
)


@command()
@click.argument(
    "path", type=options.PATH, metavar="FILE", help="The history: a ZIP, a folder or a file."
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Send nothing: count the messages, and estimate the model calls and tokens.",
)
@click.option(
    "--scope",
    metavar="PATH",
    help="The scope to store it in. By default, below /slack, /chatgpt or /claude for those "
    "exports, and otherwise /.",
)
@options.peer("The person who is speaking, if the file names nobody.")
@click.option("--name", metavar="NAME", help="That person's name.")
@click.option("--session", metavar="NAME", help="The conversation, if the file names none.")
@click.option(
    "--group",
    is_flag=True,
    help="Treat message lists and JSON Lines as group conversations, unless a line says otherwise.",
)
@click.option(
    "--at",
    metavar="TIME",
    help="When it was said, in ISO 8601, if the file has no times. By default, the file's own "
    "time.",
)
@click.option(
    "--speaker",
    "speakers",
    multiple=True,
    metavar="ID=KEY",
    help="Store a speaker in the file as this Peer, as in U024BE7LH=maya. For Mem0, the ID "
    "is a user's, or agent:ID, run:ID or app:ID. Can be repeated.",
)
@tag_options.tagging("every message or note")
@options.as_json
async def backfill(
    settings: Settings,
    path: Path,
    dry_run: bool,
    scope: str | None,
    peer: str | None,
    name: str | None,
    session: str | None,
    group: bool,
    at: str | None,
    speakers: tuple[str, ...],
    tagged: Json,
    as_json: bool,
) -> None:
    """Import a Slack, ChatGPT or Claude export, Mem0's memories, a message list, or JSON Lines.

    It is safe to run again: whatever is already stored is skipped.
    """
    peer_keys = _peer_keys_by_speaker(speakers)
    choices = Choices(
        scope_path=scope and scopes.parse(scope, "--scope"),
        peer_key=peer,
        peer_name=name,
        session=session,
        at=parse_time(at or "", "--at"),
        speakers=peer_keys,
        group=group,
    )
    # The required fields are only there so that the tags are validated before anything is sent.
    extra = request_of(
        IngestRequest, {"session_id": "-", "scope_path": "/", "content": "-", **tagged}
    )
    report = BackfillReport()
    try:
        with history_at(path, choices) as found:
            entries = (with_tags(entry, extra) for entry in found.entries)
            history = replace(found, entries=entries) if tagged else found
            if dry_run:
                figures = _estimate(history, report)
            else:
                await (_send_notes if history.has_notes else _send)(history, report, settings)
                figures = {name: getattr(report, name) for name in SENT_COUNTS}
    except (MemhouseError, CommandFailed):
        if report.stored:
            print(f"Stopped after {report.stored:,}. Run it again to go on.", file=sys.stderr)
        raise
    except (Unreadable, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CommandFailed(printable(f"Cannot read {path}: {cause}.")) from None
    for speaker, key in choices.speakers.items():
        if key not in report.speakers:
            report.warn(f"No message in the file is by {speaker}, whom --speaker names.")
    totals = {"format": history.format, **report.counts, **figures}
    _print_report(report, totals, history, dry_run=dry_run, as_json=as_json)
    if report.bad_records:
        raise CommandFailed(f"Bad records, which are left out: {len(report.bad_records):,}.")


def _peer_keys_by_speaker(speakers: tuple[str, ...]) -> dict[str, str]:
    pairs = [each.partition("=") for each in speakers]
    if not all(speaker and key for speaker, _, key in pairs):
        raise CommandFailed("--speaker must be ID=KEY, as in U024BE7LH=maya.")
    return {speaker: key for speaker, _, key in pairs}


def _counted_entries(history: History, report: BackfillReport) -> Iterator[Entry]:
    for entry in tqdm(history.entries, unit=" records", disable=None, leave=False):
        report.add(entry)
        if NAMELESS in report.speakers and history.format in ("chatgpt", "claude", "openai"):
            report.warn(UNNAMED_SPEAKER_WARNING)
        yield entry


def _estimate(history: History, report: BackfillReport) -> dict[str, int]:
    # Imported late, because it loads the extraction service's prompt.
    from memhouse_cli.commands.transfer.backfill_estimate import CostEstimate

    estimate = CostEstimate()
    for entry in _counted_entries(history, report):
        if isinstance(entry, Said):
            estimate.add(entry.message)
    return estimate.figures


async def _send_notes(history: History, report: BackfillReport, settings: Settings) -> None:
    settings = with_backfill_key(settings, admin=False)
    async with connect(settings, "api_key", "governance") as (channels, credential):
        sender = NoteSender(RetryingCaller(channels, credential), report)
        for entry in _counted_entries(history, report):
            if isinstance(entry, Noted):
                await sender.add(entry)
        await sender.flush()
    if report.inactive:
        report.warn(INACTIVE_WARNING.format(report.inactive))


async def _send(history: History, report: BackfillReport, settings: Settings) -> None:
    settings = with_backfill_key(settings, admin=history.sets_up_scopes)
    async with connect(settings, "api_key", "ingest") as (channels, credential):
        sender = BatchSender(RetryingCaller(channels, credential), report)
        sharer = ScopeSharer(settings, report)
        try:
            if history.sets_up_scopes:
                listed = await fetch_all(settings, "api_key", ListScopesRequest, "scopes")
                sender.note_existing(listed)
                sharer.note_existing(listed)
        except PermissionDenied:
            raise CommandFailed(
                "Only an admin can make its scopes shared or private, so nothing was sent. "
                "Set MEMHOUSE_ADMIN_KEY."
            ) from None
        for entry in _counted_entries(history, report):
            if isinstance(entry, PrivateScope):
                await sender.make_private(entry)
                if not sender.skips_scope(entry.path):
                    await sharer.keep_unshared(entry.path)
            elif isinstance(entry, SharedScope):
                await sharer.share(entry.path)
            elif isinstance(entry, Said):
                await sender.add(entry)
        await sender.flush()
        sharer.warn_about_unshared()


def _print_report(
    report: BackfillReport, totals: Json, history: History, *, dry_run: bool, as_json: bool
) -> None:
    paths, shared = sorted(report.scopes), sorted(report.shared_scopes)
    if as_json:
        problems: Json = {"bad_records": report.bad_records, "warnings": [*report.warnings]}
        problems |= {"dropped": report.dropped}
        print_json(totals | {"scope_paths": paths, "shared_scope_paths": shared} | problems)
        return
    print((NOTES_SUMMARY if history.has_notes else SUMMARY).format_map(totals))
    print(f"Scope paths: {printable(', '.join(paths), SCOPES_WIDTH) or 'none'}")
    if shared:
        print(SHARED.format(printable(", ".join(shared), SCOPES_WIDTH)))
    estimated = NOTES_ESTIMATED if history.has_notes else ESTIMATED
    print((estimated if dry_run else SENT).format_map(totals))
    if report.stored and not history.has_notes:
        print(NEXT_STEPS)
