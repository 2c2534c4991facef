"""`me` and `question`."""

from argparse import Namespace

from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_deploy.commands.credentials import for_peer, own_session
from memhouse_deploy.commands.knowledge import print_statement, print_statements
from memhouse_deploy.commands.remote import call, every_page, fields_for
from memhouse_deploy.prompts import confirm
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json

RIGHTS = {
    "consent": pb.GiveConsentRequest,
    "withdraw": pb.WithdrawConsentRequest,
    "contest": pb.ContestRequest,
    "confirm": pb.ConfirmRequest,
    "redact": pb.RedactRequest,
}


async def list_own(arguments: Namespace, settings: Settings) -> None:
    only = {"state": arguments.state, "awaits": arguments.awaits}
    items = await every_page(settings, "token", pb.ListOwnKnowledgeRequest, "knowledge", **only)
    print_statements(arguments, items)


async def use_right(arguments: Namespace, settings: Settings) -> None:
    request = RIGHTS[arguments.right]
    if arguments.right == "redact" and not arguments.yes:
        confirm("A redaction cannot be undone.")
    answer = await call(settings, "token", request, **fields_for(request, arguments))
    if arguments.json:
        print_json(answer)
        return
    if answer["knowledge"]:
        print_statement(answer["knowledge"])
    if arguments.right == "consent":
        print("Consent is recorded. It rises as soon as the gates or a curator clear it too.")
    elif not answer["knowledge"]:
        print("Done.")


async def next_question(arguments: Namespace, settings: Settings) -> None:
    found = await call(
        for_peer(settings, arguments.peer),
        "api_key",
        pb.NextQuestionRequest,
        scope_path=arguments.scope,
        session_id=arguments.session or own_session(settings, arguments.peer),
        peer_key=arguments.peer,
    )
    if arguments.json:
        print_json(found)
    elif question := found["question"]:
        print(f"{question['id']}  {plain(question['text'])}")
    else:
        print(
            f"Nothing to ask until {found['next_at']}." if found["next_at"] else "Nothing to ask."
        )


async def answer(arguments: Namespace, settings: Settings) -> None:
    ids = {"question_id": arguments.question_id, "message_id": arguments.message_id}
    read = await call(
        for_peer(settings, arguments.peer), "api_key", pb.AnswerQuestionRequest, **ids
    )
    if arguments.json:
        print_json(read)
    else:
        print(f"The answer: {read['answer']}. The statement is {read['state']}.")
