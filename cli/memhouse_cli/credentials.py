"""Which credential a command sends: the environment's, a saved sign-in, or one from `up`."""

from memhouse_deploy.embedded.data_dir import DataDir, with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings, variable

SIGN_IN_FILE = "sign-in.json"


def saved_sign_in(settings: Settings) -> dict[str, str]:
    """Return it only if it is for this deployment: a token must not be sent to any other."""
    saved = DataDir.of(settings).read(SIGN_IN_FILE)
    return saved if saved.get("admin_address") == settings.admin_address else {}


def is_signed_in(settings: Settings) -> bool:
    return bool(settings.token or saved_sign_in(settings))


def save_sign_in(settings: Settings, account: str, peer_key: str, token: str) -> None:
    fields = {"account": account, "peer_key": peer_key, "token": token}
    DataDir.of(settings).write(SIGN_IN_FILE, fields | {"admin_address": settings.admin_address})


def forget_sign_in(settings: Settings) -> None:
    """Delete the saved sign-in, unless the one in use was MEMHOUSE_TOKEN."""
    if not settings.token and saved_sign_in(settings):
        (DataDir.of(settings).path / SIGN_IN_FILE).unlink()


def credential_for(settings: Settings, key: str) -> str:
    """Return the credential to send. `key` is "api_key", "admin_key", "operator_key" or "token".

    The order is MEMHOUSE_TOKEN, the setting that `key` names, the saved sign-in, and `up`'s
    client.json. Nothing can stand in for the operator's key.
    """
    if key != "operator_key":
        chosen = settings.token or getattr(settings, key) or saved_sign_in(settings).get("token")
        if chosen:
            return chosen
    if key == "token":
        raise CommandFailed("Only a signed-in person can do this. Run `memhouse sign-in KEY`.")
    return with_client_file(settings).required(key, "this command needs that credential")


def acting_for(settings: Settings, peer_key: str | None, option: str = "--peer") -> Settings:
    """Switch from a saved sign-in to an API key if needed: only a key can act for another Peer."""
    saved = saved_sign_in(settings)
    if peer_key and settings.token:
        raise CommandFailed(f"MEMHOUSE_TOKEN acts only as its own person. Leave out {option}.")
    if not (peer_key and saved) or peer_key == saved["peer_key"] or settings.api_key:
        return settings
    return settings.model_copy(update={"api_key": _embedded_stack_key(settings, "api_key")})


def with_backfill_key(settings: Settings, *, admin: bool) -> Settings:
    """Choose one key as the `api_key` of every call: a second key might be another Account's.

    A sign-in is never used, because every message would be stored as that person's.
    """
    wanted, other = ("admin_key", "api_key") if admin else ("api_key", "admin_key")
    key = getattr(settings, wanted) or getattr(settings, other)
    if not key and settings.token:
        raise CommandFailed(f"MEMHOUSE_TOKEN acts only as its own person. Set {variable(wanted)}.")
    if not key and saved_sign_in(settings):
        key = _embedded_stack_key(settings, wanted)
    key = key or getattr(with_client_file(settings), wanted)
    return settings.model_copy(update={"api_key": key, "token": None})


def _embedded_stack_key(settings: Settings, name: str) -> str:
    """The key that `up` made, if the saved sign-in is to the same Account."""
    client = DataDir.of(settings).read("client.json")
    if settings.admin_address or client.get("account") != saved_sign_in(settings)["account"]:
        raise CommandFailed(f"To act for somebody else in this Account, set {variable(name)}.")
    return str(client[name])


def default_session_id(settings: Settings, peer_key: str | None) -> str:
    """The id of a person's conversation at the terminal, for commands that are given none."""
    signed_in_key = None if settings.api_key else saved_sign_in(settings).get("peer_key")
    return f"terminal:{peer_key or signed_in_key or ''}"[:256]
