"""`erase` and `erasure`."""

import sys
from argparse import Namespace

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import erasure_pb2 as pb
from memhouse_deploy.commands.credentials import forget_sign_in
from memhouse_deploy.commands.remote import Answer, call, every_page, pages
from memhouse_deploy.failures import WHICH_SESSION, CommandFailed
from memhouse_deploy.prompts import confirm
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import print_json, print_listing, print_table

FIELDS = {"person": "peer_key"}  # any other type is named by its id
STAYING = {
    "knowledge_kept": "Statements that lose a source and stay",
    "mentions": "Others' messages and documents that name them, and stay",
    "knowledge_mentions": "Statements that name them without being theirs, and stay",
    "documents_deleted": "Others' documents that lose their current version, and are left deleted",
}


def _erased(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {n}" for name, n in counts.items() if n and name not in STAYING)


def _summary(heading: str, counts: dict[str, int]) -> str:
    staying = [f"{meaning}: {counts[name]}" for name, meaning in STAYING.items() if counts[name]]
    return "\n".join([f"{heading}: {_erased(counts)}", *staying])


async def _request(arguments: Namespace, settings: Settings, *, preview: bool) -> Answer:
    field = FIELDS.get(arguments.type, f"{arguments.type}_id")
    named = {field: arguments.name, "scope_path": arguments.scope}
    named |= {"with_peer_key": arguments.with_peer, "group": arguments.group}
    try:
        return await call(settings, "admin_key", pb.EraseRequest, **named, preview=preview)
    except InvalidArgument as invalid:
        if invalid.field == "with_peer_key" and not arguments.with_peer:
            raise CommandFailed(WHICH_SESSION) from None
        raise


async def erase(arguments: Namespace, settings: Settings) -> None:
    if arguments.with_peer and arguments.group:
        raise CommandFailed("A session is one person's or a group's. Give --with or --group.")
    if arguments.preview or not arguments.yes:
        preview = await _request(arguments, settings, preview=True)
        summary = _summary("It would erase", preview["counts"])
        if arguments.preview:
            if arguments.json:
                print_json(preview)
            else:
                print(summary)
            return
        print(summary, file=sys.stderr)
        confirm("This cannot be undone.")
    accepted = await _request(arguments, settings, preview=False)
    if token := accepted["receipt_token"]:
        forget_sign_in(settings)
        print(f"Your sign-in is erased. MEMHOUSE_TOKEN={token} reads the receipt.", file=sys.stderr)
        settings = settings.model_copy(update={"token": token})
    await _report(arguments, settings, accepted["erasure_id"])


async def show(arguments: Namespace, settings: Settings) -> None:
    await _report(arguments, settings, arguments.erasure_id)


def _mention_row(mention: Answer) -> Answer:
    return mention | {"scope_path": mention["scope_path"] or "(private)"}


async def _report(arguments: Namespace, settings: Settings, erasure_id: str) -> None:
    request = pb.GetErasureRequest
    # The call that waits asks for no words: each answer that has some is audited.
    await call(
        settings, "admin_key", request, erasure_id=erasure_id, wait=arguments.wait, page_size=1
    )
    wanted = {"erasure_id": erasure_id, "include_words": arguments.words}
    erasure, *rest = [page async for page in pages(settings, "admin_key", request, **wanted)]
    receipt = erasure["receipt"]
    for part in ("erased", "mentions"):
        receipt[part] += [item for page in rest for item in page["receipt"][part]]
    if arguments.json:
        print_json({name: erasure[name] for name in erasure if name != "next_page_token"})
    else:
        print(f"Erasure {erasure['erasure_id']}: {erasure['status']}")
        print(_summary("Erased", receipt["counts"]))
        if receipt["mentions"]:
            print_table(list(map(_mention_row, receipt["mentions"])), "")
    if erasure["status"] == "repairable":
        raise CommandFailed(
            f"It is gone from reads, but its purge has stopped ({erasure['last_error_class']}): "
            "run `memhouse doctor`, then `memhouse operations requeue`."
        )


def _row(erasure: Answer) -> Answer:
    return erasure | {
        "of": "{type} {id}".format_map(erasure["of"]),
        "counts": _erased(erasure["counts"]),
    }


async def list_all(arguments: Namespace, settings: Settings) -> None:
    erasures = await every_page(settings, "admin_key", pb.ListErasuresRequest, "erasures")
    print_listing(arguments, "erasures", erasures, _row)
