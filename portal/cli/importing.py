import os
import sys
from typing import TYPE_CHECKING, BinaryIO

import click

from portal.cli.jobs import run_with_progress
from portal.cli.operating import operator_of, team_option

if TYPE_CHECKING:
    from patterns.services.importing import Report

IGNORED_SHOWN = 12


@click.command("import")
@click.argument("kind")
@click.argument("source", metavar="[PATH]", type=click.File("rb"), default="-")
@team_option
@click.option("--project", default="", metavar="NAME", help="For records that name none. Default: global.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and write nothing.")
def command(kind: str, source: BinaryIO, team: str, project: str, dry_run: bool) -> None:
    """Import patterns from a file.

    KIND is jsonl: one object a line, of which only "content" is required. With no PATH, or with -, it
    reads standard input. The exit status is 1 if any record was refused; the others still go in.
    """
    from patterns.exchange.readers import reader_for

    read = reader_for(kind)
    if source.isatty():
        raise click.UsageError("Give the PATH of a file, or pipe one in.")
    records = list(read(source.read()))
    operator = operator_of(team)
    from patterns.services.importing import import_records
    from patterns.tasks import EMBED

    if os.environ.get("TEAMLORE_URL"):
        click.echo("This goes to the database on this machine, not to the portal at TEAMLORE_URL.", err=True)
    hidden = not sys.stderr.isatty()
    with click.progressbar(records, label="Importing", show_pos=True, file=sys.stderr, hidden=hidden) as bar:
        report = import_records(operator, bar, project=project, dry_run=dry_run)
    _print(report, operator.team.name)
    if dry_run:
        click.echo("This was a dry run: nothing was written.")
    else:
        run_with_progress(EMBED)
    sys.exit(1 if report.refused else 0)


def _print(report: "Report", team: str) -> None:
    for refused in report.refused:
        click.echo(f"Refused {refused.place}: {refused.reason}", err=True)
    for held in report.held:
        click.echo(f"Held {held.place} for review, because {held.reason}.", err=True)
    click.echo(
        f"{_records(report.total)} for the team {team}: {report.imported:,} imported, "
        f"{report.already_there:,} already there, {len(report.held):,} held for review, "
        f"{len(report.refused):,} refused."
    )
    if report.redacted:
        click.echo(f"Secrets were redacted in {_records(report.redacted)}: {', '.join(report.secrets)}.")
    if report.ignored:
        keys = (f"{key} in {_records(count)}" for key, count in report.ignored.most_common(IGNORED_SHOWN))
        click.echo(f"Fields that were left out: {', '.join(keys)}.")


def _records(count: int) -> str:
    return f"{count:,} record{'' if count == 1 else 's'}"
