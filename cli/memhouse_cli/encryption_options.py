"""The options with which exports are encrypted and archives decrypted, on this machine."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from memhouse_blobs.age import keys
from memhouse_blobs.age.thread_pipe import Transform
from memhouse_cli import options
from memhouse_cli.output import printable
from memhouse_cli.prompts import ask_password
from memhouse_deploy.failures import CommandFailed

MAX_KEY_FILE_BYTES = 2**20

# The options whose values `chosen_encryptor` takes.
encrypting = options.all_of(
    click.option(
        "--passphrase",
        "ask_passphrase",
        is_flag=True,
        help="Encrypt with age, to a passphrase that is typed or read from standard input.",
    ),
    click.option(
        "--recipient",
        "recipients",
        multiple=True,
        metavar="KEY",
        help="Encrypt with age, to this age or SSH public key. Repeat it for more.",
    ),
    click.option(
        "--recipients-file",
        "recipient_files",
        type=options.PATH,
        multiple=True,
        metavar="FILE",
        help="Encrypt with age, to the public key on each line of this file.",
    ),
)

identities = click.option(
    "--identity",
    "identity_files",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="Decrypt with the age or SSH private key in this file.",
)


def chosen_encryptor(
    ask_passphrase: bool, recipients: Sequence[str], recipient_files: Sequence[Path]
) -> Transform | None:
    recipients = [*recipients, *(key for path in recipient_files for key in _recipients_in(path))]
    if not ask_passphrase:
        return keys.encryptor(None, recipients)
    if recipients:
        raise CommandFailed("Encrypt to a passphrase or to recipients, not both.")
    passphrase = ask_password(f"Passphrase, of {keys.MIN_PASSPHRASE_CHARS} characters or more")
    if sys.stdin.isatty() and ask_password("The same again") != passphrase:
        raise CommandFailed("The two passphrases differ.")
    return keys.encryptor(passphrase, ())


def chosen_decryptor(start: bytes, identity_files: Sequence[Path]) -> Transform | None:
    """For the file that begins with `start`. Its passphrase is asked for, if it has one."""
    needed = keys.key_needed(start)
    if needed == "identity" and not identity_files:
        raise CommandFailed("The archive is encrypted. Name its private key with --identity.")
    passphrase = ask_password("Passphrase") if needed == "passphrase" else ""
    return keys.decryptor(start, passphrase, [_read_key_file(path) for path in identity_files])


def _recipients_in(path: Path) -> list[str]:
    if found := keys.key_lines(_read_key_file(path)):
        return found
    raise CommandFailed(f"{printable(str(path))} has no recipient in it.")


def _read_key_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_KEY_FILE_BYTES + 1)
    except OSError as error:
        # A key that was typed in place of its file's name is not printed again.
        name = "the key's file" if "AGE-SECRET-KEY" in str(path) else printable(str(path))
        raise CommandFailed(f"Cannot read {name}: {error.strerror}.") from None
    if len(content) > MAX_KEY_FILE_BYTES:
        raise CommandFailed(f"{printable(str(path))} is over 1 MiB, so it is no file of keys.")
    return content.decode("utf-8-sig", errors="replace")
