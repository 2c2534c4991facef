"""The commands that say who may call: sign-ins, people, keys, Peers and private scopes."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction

from memhouse_deploy.arguments.building import Commands, command, group

ROLES = ("reader", "member", "curator", "admin")


def _grant(text: str) -> dict[str, object]:
    role, _, path = text.partition(":")
    if role not in (*ROLES, "deny"):
        raise ArgumentTypeError(f"must start with {', '.join(ROLES)} or deny")
    return {"scope_path": path or "/", **({"deny": True} if role == "deny" else {"role": role})}


def _add_grants(create: ArgumentParser, update: ArgumentParser) -> None:
    for each, meaning in ((create, "as in member:/support or deny:/hr"), (update, "replaces all")):
        each.add_argument(
            "--grant",
            dest="grants",
            action="append",
            type=_grant,
            required=each is create,
            metavar="ROLE[:PATH]",
            help=f"{meaning}; can be repeated",
        )


def signing_in(commands: Commands) -> None:
    sign_in = command(commands, "sign-in", "sign_in:sign_in", "act as a person from now on")
    sign_in.add_argument("peer_key", metavar="KEY")
    sign_in.add_argument("--account", metavar="NAME", help="by default, the first of `up`")
    sign_in.add_argument("--first", action="store_true", help="make, or reset, the first admin")
    sign_in.add_argument("--name", help="with --first, their name")
    command(commands, "sign-out", "sign_in:sign_out", "end your tokens, and use the keys again")
    command(commands, "whoami", "sign_in:whoami", "show who is signed in", json=True)
    command(commands, "password", "sign_in:change_password", "change your password")


def people(commands: Commands) -> None:
    persons = group(commands, "person", "manage sign-ins, and export what is held about somebody")
    command(persons, "list", "people:list_all", "list who can sign in", json=True)
    create = command(persons, "create", "people:create", "give somebody a sign-in", json=True)
    update = command(persons, "update", "people:update", "change a sign-in", json=True)
    delete = command(persons, "delete", "people:delete", "remove a sign-in and its pinned keys")
    export = command(persons, "export", "people:export", "print all about them, as JSON Lines")
    for each in (create, update, delete, export):
        each.add_argument("peer_key", metavar="KEY")
    create.add_argument("--name", help="if they have none yet")
    update.add_argument("--password", action="store_true", help="ask for a new one")
    _add_grants(create, update)


def keys(commands: Commands) -> None:
    among = group(commands, "key", "manage machines' API keys")
    command(among, "list", "keys:list_all", "list them", json=True)
    create = command(among, "create", "keys:create", "make one", json=True)
    create.add_argument("name")
    update = command(among, "update", "keys:update", "rename, regrant or pin one", json=True)
    rotate = command(among, "rotate", "keys:rotate", "give one a new secret", json=True)
    revoke = command(among, "revoke", "keys:revoke", "stop one")
    for each in (update, rotate, revoke):
        each.add_argument("key_id", metavar="ID")
    for each in (create, update):
        each.add_argument("--peer", metavar="KEY", help="its own Peer")
        each.add_argument("--pin", action=BooleanOptionalAction, help="it acts for that Peer alone")
    create.add_argument("--agent", action=BooleanOptionalAction, help="a new Peer is an agent")
    update.add_argument("--name")
    _add_grants(create, update)


def directory(commands: Commands) -> None:
    peers = group(commands, "peer", "list and correct people and agents")
    listing = command(peers, "list", "directory:list_peers", "list them", json=True)
    update = command(peers, "update", "directory:update_peer", "correct one", json=True)
    update.add_argument("peer_key", metavar="KEY")
    update.add_argument("--name")
    for each in (listing, update):
        each.add_argument("--kind", choices=("person", "agent"))
    scopes = group(commands, "scope", "list scopes, share them, and make them private")
    command(scopes, "list", "directory:list_scopes", "list them", json=True)
    private = command(scopes, "private", "directory:close_scope", "keep one to these members")
    reopen = command(scopes, "open", "directory:open_scope", "let grants alone decide again")
    share = command(
        scopes, "share", "sharing:share", "show every reader the facts said there", json=True
    )
    unshare = command(
        scopes, "unshare", "sharing:unshare", "keep new facts in their conversations", json=True
    )
    for each in (private, reopen, share, unshare):
        each.add_argument("scope", metavar="PATH")
    for each in (share, unshare):
        each.add_argument("--include-past", action="store_true", help="what has been said, too")
        each.add_argument("--preview", action="store_true", help="only count what would change")
        each.add_argument("--yes", action="store_true", help="do not ask first")
    private.add_argument("member_keys", nargs="+", metavar="KEY")
