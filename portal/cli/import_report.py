"""How `import` and `push` end."""

from typing import TYPE_CHECKING

import click

from patterns.plurals import counted
from portal.cli.printing import printable

if TYPE_CHECKING:
    from patterns.exchange.report import Report

IGNORED_SHOWN = 12


def print_report(report: "Report", heading: str, dry_run: bool) -> None:
    for refused in report.refused:
        _remark(f"Refused {refused.place}: {refused.reason}")
    for skipped in report.skipped:
        _remark(f"Left out {skipped.place}: {skipped.reason}")
    for held in report.held:
        _remark(f"Held {held.place} for review, because {held.reason}.")
    click.echo(
        f"{printable(heading)}: {report.imported:,} imported, "
        f"{report.already_there:,} already there, {len(report.held):,} held for review, "
        f"{len(report.refused):,} refused{f', {len(report.skipped):,} left out' if report.skipped else ''}."
    )
    if report.restored:
        click.echo("This was a whole team's export: its people, history and settings came along.")
    if report.retired:
        click.echo(f"{counted(report.retired, 'record')} came in as retired.")
    if report.redacted:
        kinds = ", ".join(report.secrets)
        click.echo(f"Secrets were redacted in {counted(report.redacted, 'record')}: {kinds}.")
    if report.ignored:
        commonest = report.ignored.most_common(IGNORED_SHOWN)
        keys = (f"{key} in {counted(count, 'record')}" for key, count in commonest)
        click.echo(f"Fields that were left out: {', '.join(keys)}.")
    if dry_run:
        click.echo("This was a dry run: nothing was written.")


def _remark(line: str) -> None:
    click.echo(printable(line), err=True)
