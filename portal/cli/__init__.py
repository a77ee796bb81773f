"""The `teamlore` command. A subcommand's module loads Django only once the command runs."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from portal.cli.failures import explain

COMMANDS = {
    "serve": "serve",
    "mcp": "mcp",
    "save": "save",
    "search": "search",
    "context": "context",
    "show": "show",
    "forget": "forget",
    "bank": "bank",
    "login": "login",
    "logout": "logout",
    "worker": "worker",
    "beat": "beat",
    "user": "user",
    "token": "token",
    "import": "importing",
    "export": "exporting",
    "push": "push",
    "jobs": "jobs",
    "backup": "backup",
    "restore": "restore",
    "manage": "manage",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"portal.cli.{COMMANDS[cmd_name]}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            if message := explain(error):
                raise click.ClickException(message) from None
            raise


@click.group(cls=LazyGroup)
@click.version_option(package_name="teamlore")
def teamlore() -> None:
    """The memory that a team's coding agents share."""


def main(arguments: Sequence[str] | None = None) -> None:
    teamlore(arguments, prog_name="teamlore")
