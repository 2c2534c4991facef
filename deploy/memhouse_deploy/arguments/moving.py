"""The commands that move an Account, and that bring history in."""

from pathlib import Path

from memhouse_deploy.arguments.building import Commands, add_group, command


def archives(commands: Commands) -> None:
    export = command(commands, "export", "archives:export", "save an Account as a ZIP", json=True)
    import_ = command(
        commands, "import", "archives:import_", "make an Account from its export", json=True
    )
    for each in (export, import_):
        each.add_argument("file", type=Path, metavar="FILE")
    import_.add_argument("--validate-only", action="store_true", help="check it, and write nothing")
    import_.add_argument("--name", help="the Account's name here (the one that it had)")
    import_.add_argument("--wait", action="store_true", help="until its indexes are rebuilt")


def history(commands: Commands) -> None:
    summary = "store a Slack or ChatGPT export, an OpenAI-style message list, or JSON Lines"
    backfill = command(commands, "backfill", "backfill:backfill", summary, json=True)
    backfill.add_argument("file", type=Path, metavar="FILE", help="a ZIP, a folder or a file")
    backfill.add_argument("--dry-run", action="store_true", help="count, and estimate the cost")
    backfill.add_argument("--scope", metavar="PATH", help="where it goes (by its format)")
    backfill.add_argument("--peer", metavar="KEY", help="the person, if the file names nobody")
    backfill.add_argument("--name", help="that person's name")
    backfill.add_argument("--session", help="the conversation, if the file names none")
    add_group(backfill, "its lists or lines are group conversations, unless a line says not")
    backfill.add_argument("--at", metavar="TIME", help="when, if the file has no times (its own)")
    backfill.add_argument(
        "--speaker",
        action="append",
        default=[],
        metavar="ID=KEY",
        help="the Peer that a speaker in the file is, as in U024BE7LH=maya",
    )
