"""`scope share`, `scope unshare` and `me private`."""

import sys
from argparse import Namespace
from functools import partial

from memhouse.errors import NotFound, PermissionDenied
from memhouse.governance.v1 import sharing_pb2 as pb
from memhouse_deploy.commands.credentials import for_peer, is_signed_in
from memhouse_deploy.commands.knowledge import print_statement
from memhouse_deploy.commands.remote import Answer, call
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.prompts import confirm
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json

# Each is keyed by whether the scope is being shared.
OUTCOME = {
    True: "{} is shared: facts said there from now on go to every reader, unless personal.",
    False: "{} is not shared: facts said there from now on stay in their conversations.",
}
PAST = {
    True: "Earlier statements that go to every reader: {knowledge:,}\n"
    "Earlier statements that stay private: {knowledge_kept:,}",
    False: "Earlier statements that return to their conversations: {knowledge:,}\n"
    "Earlier statements that stay shared, as a curator approved them: {knowledge_kept:,}",
}
PAST_UNTOUCHED = "What was said before stays as it is. --include-past changes that too."
QUESTION = {
    True: "People said these when the scope was not shared.",
    False: "Other readers will lose these.",
}


async def share(arguments: Namespace, settings: Settings) -> None:
    await _set_sharing(arguments, settings, shared=True)


async def unshare(arguments: Namespace, settings: Settings) -> None:
    await _set_sharing(arguments, settings, shared=False)


def _summary(answer: Answer, *, shared: bool, include_past: bool) -> str:
    past = PAST[shared].format_map(answer["counts"]) if include_past else PAST_UNTOUCHED
    return f"Scopes, with those below it: {answer['counts']['scopes']:,}\n{past}"


async def _set_sharing(arguments: Namespace, settings: Settings, *, shared: bool) -> None:
    change = {"shared": shared, "include_past": arguments.include_past}
    request = pb.SetScopeSharingRequest
    send = partial(call, settings, "admin_key", request, scope_path=arguments.scope, **change)
    if arguments.include_past and not (arguments.preview or arguments.yes):
        print(_summary(await send(preview=True), **change), file=sys.stderr)
        confirm(QUESTION[shared])
    answer = await send(preview=arguments.preview)
    if arguments.json:
        print_json(answer)
        return
    outcome = OUTCOME[shared].format(plain(arguments.scope))
    print("This is a preview, and nothing has changed." if arguments.preview else outcome)
    print(_summary(answer, **change))


async def make_private(arguments: Namespace, settings: Settings) -> None:
    """A person's sign-in serves, as for the rest of `me`. So does a key that names them."""
    in_person = not arguments.peer and is_signed_in(settings)
    try:
        answer = await call(
            for_peer(settings, arguments.peer),
            "token" if in_person else "api_key",
            pb.MakePrivateRequest,
            knowledge_id=arguments.knowledge_id,
            peer_key=arguments.peer,
        )
    except (NotFound, PermissionDenied) as refusal:
        if in_person or arguments.peer:
            raise
        raise CommandFailed(f"{refusal} To act as its speaker, sign in or add --peer.") from None
    if arguments.json:
        print_json(answer)
    elif answer["knowledge"]:
        print_statement(answer["knowledge"])
        if answer["knowledge"]["id"] != arguments.knowledge_id:
            print("Your words no longer support the shared statement. Other sources of it stay.")
    else:
        print("Done.")
