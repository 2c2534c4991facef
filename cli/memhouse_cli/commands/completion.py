"""`completion`: prints the script that gives a shell Tab completion."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(SHELLS), help="The shell that you use.")
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and their values when you press Tab.

    It changes no file. To turn completion on, add one line to your shell's start-up file.

    In `~/.bashrc`, for bash 4.4 or later: `eval "$(memhouse completion bash)"`

    In `~/.zshrc`, after `compinit`: `eval "$(memhouse completion zsh)"`

    In `~/.config/fish/config.fish`: `memhouse completion fish | source`
    """
    print(SHELLS[shell](ctx.find_root().command, {}, "memhouse", "_MEMHOUSE_COMPLETE").source())
