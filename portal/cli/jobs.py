import click

from portal.cli.operating import embed_with_progress, start


@click.group("jobs")
def command() -> None:
    """Run the upkeep jobs."""


@command.command("run")
@click.argument("name", required=False)
def run(name: str | None) -> None:
    """Run one job, or all of them, for every team."""
    start()
    from accounts.actors import Actor
    from accounts.models import Team
    from patterns.tasks import JOBS, run_job

    if name in (None, "embed"):
        embed_with_progress(map(Actor.operator, Team.objects.all()))
    for job in [name] if name else JOBS:
        click.echo(f"{job}: {run_job(job):,}")
