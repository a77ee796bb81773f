"""What the commands that run beside the database share."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from accounts.errors import Refusal

if TYPE_CHECKING:
    from accounts.actors import Actor

team_option = click.option("--team", default="", metavar="NAME", help="Default: the first team.")


def load_settings() -> None:
    from portal.boot import set_up_django

    try:
        set_up_django()
    except OSError as error:
        raise click.ClickException(
            f"Cannot use {error.filename or 'the home folder'}: {error.strerror}. "
            "TEAMLORE_HOME must name a folder that you can write to."
        ) from None


def start() -> None:
    """Boot, and fail at once if the database is out of reach."""
    load_settings()
    from django.db import connection

    from portal.boot import boot

    if connection.vendor == "postgresql":
        # The pool would retry for ten seconds, and then report a timeout in place of the cause.
        with connection.wrap_database_errors:
            connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
    boot()


def operator_of(team: str) -> "Actor":
    """Boot, and return the operator in the team of that name, or in the first."""
    start()
    from accounts.actors import Actor
    from accounts.queries import team_named

    return Actor.operator(team_named(team))


def embed_with_progress(operators: Iterable["Actor"]) -> bool:
    """Fetch the model and embed what it has not read. Returns whether the model could be had."""
    from patterns.search.meaning import fetch_encoder
    from patterns.services.embedding import embed_in_batches, unembedded

    try:
        fetch_encoder()
    except Refusal as refusal:
        click.echo(f"{refusal}\nSearch goes by keywords until `teamlore jobs run` gets the model.", err=True)
        return False
    for operator in operators:
        ids = unembedded(operator)
        hidden = not (ids and sys.stderr.isatty())
        with click.progressbar(
            length=len(ids), label="Embedding", show_pos=True, file=sys.stderr, hidden=hidden
        ) as bar:
            for done in embed_in_batches(operator, ids):
                bar.update(done)
    return True


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d}"
    # Members choose their own names, and must not get to send escape codes to the operator's terminal.
    return "-" if value is None else "".join(char if char.isprintable() else "?" for char in str(value))
