import click

from portal.cli.operating import start


@click.group("jobs")
def command() -> None:
    """Run the upkeep jobs."""


@command.command("run")
@click.argument("name", required=False)
def run(name: str | None) -> None:
    """Run one job, or all of them, for every team."""
    start()
    from patterns.tasks import JOBS, run_job

    for job in [name] if name else JOBS:
        click.echo(f"{job}: {run_job(job):,}")
