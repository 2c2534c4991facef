"""`backfill`."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from tqdm import tqdm

from memhouse.errors import MemhouseError, PermissionDenied
from memhouse.ingest.v1.directory_pb2 import ListScopesRequest
from memhouse_deploy.backfill.sending import Sender
from memhouse_deploy.backfill.sharing import ScopeSharing
from memhouse_deploy.backfill.tally import Tally
from memhouse_deploy.commands.credentials import with_relay_key
from memhouse_deploy.commands.remote import connected, every_page
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json
from memhouse_history.entries import (
    NAMELESS,
    Choices,
    Entry,
    PrivateScope,
    Said,
    SharedScope,
    Unreadable,
)
from memhouse_history.format_detection import History, history_at
from memhouse_rpc.wire_values import parse_time
from memhouse_store import scopes

SCOPES_WIDTH = 200
SUMMARY = (
    "Read as {format}. Messages: {messages:,}. Speakers: {speakers:,}. Sessions: {sessions:,}. "
    "Scopes: {scopes:,} ({private_scopes:,} private). Records that say nothing: {not_messages:,}."
)
ESTIMATED = (
    "Extracting them all would take about {model_calls:,} model calls, {input_tokens:,} input "
    "tokens and {output_tokens:,} output tokens. Nothing was sent."
)
SHARED = "Shared scopes, whose facts go to every reader unless they are personal: {}"
WHOSE = (
    f"Without --peer KEY, its person is the Peer {NAMELESS}, like that of every file that names "
    "nobody. A message that is stored cannot be given to somebody else."
)
SENT = (
    "Stored {stored:,}. Skipped {stored_before:,} that were stored before, or stored and erased, "
    "of which {differing:,} differ."
)
NEXT = (
    "Facts follow in the background: see `memhouse operations lanes`. "
    "To search them, give --scope or --include-descendants."
)


def _choices(arguments: Namespace) -> Choices:
    pairs = [each.partition("=") for each in arguments.speaker]
    if not all(speaker and key for speaker, _, key in pairs):
        raise CommandFailed("--speaker must be ID=KEY, as in U024BE7LH=maya.")
    return Choices(
        scope_path=arguments.scope and scopes.parse(arguments.scope, "--scope"),
        peer_key=arguments.peer,
        peer_name=arguments.name,
        session=arguments.session,
        at=parse_time(arguments.at, "--at"),
        speakers={speaker: key for speaker, _, key in pairs},
        group=arguments.group,
    )


def _counted(history: History, tally: Tally) -> Iterator[Entry]:
    for entry in tqdm(history.entries, unit=" records", disable=None, leave=False):
        tally.add(entry)
        if NAMELESS in tally.speakers and history.format in ("chatgpt", "openai"):
            tally.warn(WHOSE)
        yield entry


def _estimate(history: History, tally: Tally) -> dict[str, int]:
    from memhouse_deploy.backfill.estimate import Estimate  # it loads the extractor's prompt

    estimate = Estimate()
    for entry in _counted(history, tally):
        if isinstance(entry, Said):
            estimate.add(entry.message)
    return estimate.figures


async def _send(history: History, tally: Tally, settings: Settings) -> dict[str, int]:
    settings = with_relay_key(settings, admin=history.sets_up_scopes)
    async with connected(settings, "api_key", "ingest") as (channels, credential):
        sender, sharing = Sender(channels, credential, tally), ScopeSharing(settings, tally)
        try:
            if history.sets_up_scopes:
                await sender.read_scopes()
                sharing.note_existing(
                    await every_page(settings, "api_key", ListScopesRequest, "scopes")
                )
        except PermissionDenied:
            raise CommandFailed(
                "Only an admin can make its scopes shared or private, so nothing was sent. "
                "Set MEMHOUSE_ADMIN_KEY."
            ) from None
        try:
            for entry in _counted(history, tally):
                if isinstance(entry, PrivateScope):
                    await sender.close_scope(entry)
                    if not sender.withholds(entry.path):
                        await sharing.keep_unshared(entry.path)
                elif isinstance(entry, SharedScope):
                    await sharing.share(entry.path)
                elif isinstance(entry, Said):
                    await sender.add(entry)
            await sender.flush()
            sharing.report()
        except (MemhouseError, CommandFailed):
            if sender.stored:
                print(f"Stopped after {sender.stored:,}. Run it again to go on.", file=sys.stderr)
            raise
    return {name: getattr(sender, name) for name in ("stored", "stored_before", "differing")}


async def backfill(arguments: Namespace, settings: Settings) -> None:
    tally, choices = Tally(), _choices(arguments)
    try:
        with history_at(arguments.file, choices) as history:
            if arguments.dry_run:
                figures = _estimate(history, tally)
            else:
                figures = await _send(history, tally, settings)
    except (Unreadable, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CommandFailed(plain(f"Cannot read {arguments.file}: {cause}.")) from None
    for speaker, key in choices.speakers.items():
        if key not in tally.speakers:
            tally.warn(f"No message in the file is by {speaker}, whom --speaker names.")
    report = {"format": history.format, **tally.counts, **figures}
    paths, shared = sorted(tally.scopes), sorted(tally.shared_scopes)
    if arguments.json:
        faults = {"bad_records": tally.bad_records, "warnings": [*tally.warnings]}
        print_json(report | {"scope_paths": paths, "shared_scope_paths": shared} | faults)
    else:
        print(SUMMARY.format_map(report))
        print(f"Scope paths: {plain(', '.join(paths), SCOPES_WIDTH) or 'none'}")
        if shared:
            print(SHARED.format(plain(", ".join(shared), SCOPES_WIDTH)))
        print((ESTIMATED if arguments.dry_run else SENT).format_map(report))
        if report.get("stored"):
            print(NEXT)
    if tally.bad_records:
        raise CommandFailed(f"Bad records, which are left out: {len(tally.bad_records):,}.")
