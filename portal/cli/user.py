import click

from portal.cli.address import portal_address
from portal.cli.operating import operator_of, print_table, start, team_option


@click.group("user")
def command() -> None:
    """Add, list and remove people, and sign them in."""


@command.command("add")
@click.argument("email")
@click.option("--team", default="", metavar="NAME", help="Made if it is new. Default: the first team.")
@click.option("--role", required=True, metavar="ROLE", help="viewer, member, moderator or owner.")
@click.option("--name", default="", help="What teammates see. Default: the start of the email.")
def add(email: str, team: str, role: str, name: str) -> None:
    """Put a person in a team, or change their role in it."""
    start()
    from django.db import transaction

    from accounts.actors import Actor
    from accounts.queries import team_named
    from accounts.services.members import add_member, ensure_team

    with transaction.atomic():
        operator = Actor.operator(ensure_team(team) if team else team_named(None))
        membership = add_member(operator, email, role, name=name)
    click.echo(f"{membership.user.email} has the {membership.role} role in {membership.team}.")


@command.command("link")
@click.argument("email")
def link(email: str) -> None:
    """Print a link that signs a person in once."""
    start()
    from accounts.queries import user_with_email
    from accounts.services.links import create_sign_in_link

    click.echo(portal_address() + create_sign_in_link(user_with_email(email)))


@command.command("list")
@team_option
def list_members(team: str) -> None:
    """List a team's members."""
    operator = operator_of(team)
    from accounts.queries import members

    print_table(
        ["EMAIL", "NAME", "ROLE", "TEAM", "SIGNED IN"],
        ([m.user.email, m.user.name, m.role, m.team, m.user.last_login] for m in members(operator)),
    )


@command.command("remove")
@click.argument("email")
@team_option
def remove(email: str, team: str) -> None:
    """Take a person out of a team and revoke their tokens. What they wrote stays."""
    operator = operator_of(team)
    from accounts.queries import user_with_email
    from accounts.services.members import remove_member

    user = user_with_email(email)
    remove_member(operator, user)
    click.echo(f"{user.email} is no longer in {operator.team}.")
