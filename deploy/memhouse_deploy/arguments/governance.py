"""The commands of curators and of subjects, and erasure."""

from argparse import ArgumentParser

from memhouse_deploy.arguments.building import (
    Commands,
    add_group,
    add_scope,
    add_with,
    command,
    group,
    wait,
)

TARGETS = ("peer", "scope", "account")
SENSITIVITIES = ("public", "internal", "personal", "restricted")


def own_record(commands: Commands) -> None:
    me = group(commands, "me", "see and decide what is held about you")
    listing = command(
        me, "list", "subject:list_own", "list the statements about you or from you", json=True
    )
    listing.add_argument("--state", help="only those in this state")
    listing.add_argument("--awaits", choices=("consent", "review"), help="only those that wait")

    def right(name: str, summary: str) -> ArgumentParser:
        added = command(me, name, "subject:use_right", summary, json=True)
        added.add_argument("knowledge_id", metavar="ID")
        added.set_defaults(right=name)
        return added

    for each in (right("consent", "let one be shown wider"), right("withdraw", "take that back")):
        each.add_argument("target", choices=TARGETS[1:])
    right("contest", "hide one, and show it to curators").add_argument(
        "--note", help="what is wrong"
    )
    right("confirm", "say that one in question is true")
    redact = right("redact", "hide one for good, and mask its words")
    redact.add_argument("--yes", action="store_true", help="do not ask first")
    private = command(
        me, "private", "sharing:make_private", "take what you said back from others", json=True
    )
    private.add_argument("knowledge_id", metavar="ID")
    private.add_argument("--peer", metavar="KEY", help="with a key: the person who said it")


def questions(commands: Commands) -> None:
    among = group(commands, "question", "put validation questions to a person")
    ask = command(among, "next", "subject:next_question", "fetch the one to ask", json=True)
    ask.add_argument("--session", help="the conversation (that of `memhouse ingest`)")
    add_scope(ask)
    answer = command(among, "answer", "subject:answer", "point to the answer's turn", json=True)
    answer.add_argument("question_id", metavar="QUESTION_ID")
    answer.add_argument("message_id", metavar="MESSAGE_ID")
    for each in (ask, answer):
        each.add_argument("--peer", metavar="KEY", help="the person")


def review(commands: Commands) -> None:
    among = group(commands, "review", "decide on statements, as a signed-in curator")
    queue = command(among, "list", "review:list_all", "show the queue, with evidence", json=True)
    queue.add_argument("--scope", metavar="PATH", help="only there and below")
    queue.add_argument("--state", help="only those in this state")
    queue.add_argument("--deferred", action="store_true", help="those put off instead")

    def action(name: str, summary: str, count: str | int = "+") -> ArgumentParser:
        added = command(among, name, "review:decide", summary, json=True)
        added.add_argument("ids", nargs=count, metavar="ID")
        added.add_argument("--note", help="why")
        added.add_argument("--revision", type=int, metavar="N", help="if it is not in the queue")
        added.set_defaults(action=name)
        return added

    approve = action("approve", "keep and place them")
    approve.add_argument("--revalidate-after", metavar="TIME", help="in ISO 8601")
    approve.add_argument("--expires-at", metavar="TIME", help="in ISO 8601")
    action("reject", "keep them out of reads")
    action("supersede", "let the later statements that contradict them take over")
    edit = action("edit", "replace one with a statement that passes the gates", 1)
    edit.add_argument("statement", nargs="?", metavar="TEXT")
    edit.add_argument("--sensitivity", choices=SENSITIVITIES)
    edit.add_argument("--approve", action="store_true", help="if the gates leave it waiting")
    merge = action("merge", "give their sources to another statement")
    merge.add_argument("--into", dest="into_id", required=True, metavar="ID")
    defer = action("defer", "put them off")
    defer.add_argument("--until", dest="deferred_until", metavar="TIME", help="(in a week)")
    promote = action("promote", "raise them to a wider level")
    promote.add_argument("--to", dest="target", required=True, choices=TARGETS[1:])


def rules(commands: Commands) -> None:
    among = group(commands, "rule", "see and change the gate rules")
    listing = command(among, "list", "rules:list_all", "list those in force", json=True)
    listing.add_argument("--scope", metavar="PATH", help="only those that reach it")
    listing.add_argument("--retired", action="store_true", help="earlier versions too")
    write = command(among, "set", "rules:set_rule", "write a rule's next version", json=True)
    write.add_argument("target", choices=TARGETS)
    write.add_argument("sensitivity", choices=SENSITIVITIES)
    write.add_argument("--scope", dest="scope_path", metavar="PATH", help="else the Account's")
    write.add_argument("--gate-a", required=True, choices=("auto_keep", "auto_reject", "review"))
    write.add_argument("--gate-b", required=True, choices=("auto_place", "review"))
    write.add_argument("--minimum-evidence", choices=("direct", "indirect"), help="(indirect)")
    write.add_argument("--minimum-corroboration", type=int, metavar="N", help="(1)")
    write.add_argument("--revalidate-days", type=int, metavar="N", help="(never)")
    write.add_argument("--expire-days", type=int, metavar="N", help="(never)")
    write.add_argument(
        "--auto-supersede", action="store_true", help="a person's later words replace theirs"
    )
    write.add_argument("--replaces-version", type=int, metavar="N", help="fail if another holds")
    retire = command(among, "retire", "rules:retire", "let the next rule up hold")
    retire.add_argument("rule_id", metavar="ID")
    consent = command(among, "consent", "rules:set_consent", "say whether subjects can be asked")
    consent.add_argument("policy", choices=("ask", "automatic"))


def erasure(commands: Commands) -> None:
    erase = command(commands, "erase", "erasure:erase", "remove something for good", json=True)
    erase.add_argument("type", choices=("message", "session", "document", "person"))
    erase.add_argument("name", metavar="ID", help="or the session's name, or the person's key")
    erase.add_argument("--scope", metavar="PATH", help="the session's")
    add_with(erase, "whose session it is, if several people use its name")
    add_group(erase, "the session is the group of that name")
    erase.add_argument("--preview", action="store_true", help="only count what would go")
    erase.add_argument("--yes", action="store_true", help="do not ask first")
    among = group(commands, "erasure", "list erasures, and show their receipts")
    command(among, "list", "erasure:list_all", "list them", json=True)
    show = command(among, "show", "erasure:show", "show one's receipt", json=True)
    show.add_argument("erasure_id", metavar="ID")
    for each in (erase, show):
        each.add_argument("--words", action="store_true", help="show what the mentions say")
        each.add_argument("--wait", type=wait, default=60, metavar="SECONDS", help="(60)")
