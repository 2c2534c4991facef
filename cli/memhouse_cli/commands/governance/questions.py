"""`question`: the validation questions that an agent asks a person in conversation."""

import click

from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_cli import options
from memhouse_cli.credentials import acting_for, default_session_id
from memhouse_cli.output import print_json, printable
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call
from memhouse_deploy.settings import Settings

group = Group("question", help="Ask a person whether an uncertain statement about them is true.")


@group.command("next")
@options.peer("The person to ask.")
@click.option(
    "--session",
    metavar="NAME",
    help="The conversation to ask in. By default, the one that `memhouse ingest` uses.",
)
@options.scope("The conversation's scope.")
@options.as_json
async def next_question(
    settings: Settings, peer: str | None, session: str | None, scope: str, as_json: bool
) -> None:
    """Fetch the next question to ask a person."""
    found = await call(
        acting_for(settings, peer),
        "api_key",
        pb.NextQuestionRequest,
        scope_path=scope,
        session_id=session or default_session_id(settings, peer),
        peer_key=peer,
    )
    if as_json:
        print_json(found)
    elif question := found["question"]:
        print(f"{question['id']}  {printable(question['text'])}")
    elif found["next_at"]:
        print(f"Nothing to ask until {found['next_at']}.")
    else:
        print("Nothing to ask.")


@group.command()
@click.argument("question_id", help="The id that `question next` printed.")
@click.argument("message_id", help="The id of the message in which the person answered.")
@options.peer("The person who answered.")
@options.as_json
async def answer(
    settings: Settings, question_id: str, message_id: str, peer: str | None, as_json: bool
) -> None:
    """Say which stored message answers a question.

    The server reads the yes or no from that message, so ingest the person's reply first.
    """
    ids = {"question_id": question_id, "message_id": message_id}
    response = await call(acting_for(settings, peer), "api_key", pb.AnswerQuestionRequest, **ids)
    if as_json:
        print_json(response)
    else:
        print(f"The answer: {response['answer']}. The statement is {response['state']}.")
