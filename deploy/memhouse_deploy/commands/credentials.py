"""Which credential a command sends: the environment's, a saved sign-in, or one from `up`."""

from memhouse_deploy.embedded.data_dir import DataDir, with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

SIGN_IN_FILE = "sign-in.json"


def saved_sign_in(settings: Settings) -> dict[str, str]:
    """A token is never sent to another deployment than the one that gave it."""
    saved = DataDir.of(settings).read(SIGN_IN_FILE)
    return saved if saved.get("admin_address") == settings.admin_address else {}


def save_sign_in(settings: Settings, peer_key: str, token: str) -> None:
    fields = {"peer_key": peer_key, "token": token, "admin_address": settings.admin_address}
    DataDir.of(settings).write(SIGN_IN_FILE, fields)


def forget_sign_in(settings: Settings) -> None:
    if saved_sign_in(settings):
        (DataDir.of(settings).path / SIGN_IN_FILE).unlink()


def credential_for(settings: Settings, key: str) -> str:
    """`key` names the setting that serves when nobody is signed in."""
    if key != "operator_key":
        chosen = settings.token or getattr(settings, key) or saved_sign_in(settings).get("token")
        if chosen:
            return chosen
    if key == "token":
        raise CommandFailed("Only a signed-in person can do this. Run `memhouse sign-in KEY`.")
    return with_client_file(settings).required(key, "this command needs that credential")


def for_peer(settings: Settings, peer_key: str | None) -> Settings:
    """Only a key can speak or read for somebody else, so naming a Peer passes a sign-in over."""
    if not peer_key or peer_key == saved_sign_in(settings).get("peer_key"):
        return settings
    api_key = with_client_file(settings).api_key
    if settings.token or (saved_sign_in(settings) and not api_key):
        raise CommandFailed("A signed-in person acts only as themselves. Leave out --peer.")
    return settings.model_copy(update={"api_key": api_key})


def own_session(settings: Settings, peer_key: str | None) -> str:
    """Speakers who share a session can read each other's messages, so each has their own."""
    in_person = None if settings.api_key else saved_sign_in(settings).get("peer_key")
    return f"terminal:{peer_key or in_person or ''}"[:256]
