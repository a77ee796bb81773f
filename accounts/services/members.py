"""Teams and who is in them."""

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from accounts import queries
from accounts.actors import Actor
from accounts.errors import Invalid, NotFound
from accounts.models import Membership, Role, Team, User
from accounts.services.writing import record, writing
from accounts.validation import check_length, check_name

FIRST_TEAM = "default"


@transaction.atomic
def found_first_team(*, name: str | None, email: str | None) -> Membership:
    """Create the team and owner of a first run from whatever git knows, which may be nothing."""
    operator = Actor.operator(ensure_team(FIRST_TEAM))
    try:
        return add_member(operator, email or "", Role.OWNER, name=name or "")
    except Invalid:
        return add_member(operator, "owner@localhost", Role.OWNER, name=name or "")


@transaction.atomic
def ensure_team(name: str) -> Team:
    """Return the team of that name, made if it is new. Only the operator makes teams."""
    name = check_name("team name", name, 100)
    try:
        return queries.team_named(name)
    except NotFound:
        team = Team.objects.create(name=name)
        record(Actor.operator(team), "team.created", name)
        return team


def add_member(actor: Actor, email: str, role: str, *, name: str = "") -> Membership:
    """Put a person in the team with this role. A new person has no password until they set one."""
    with writing(actor, Role.OWNER, "add members"):
        email = checked_email(email)
        defaults = {
            "name": check_name("name", name.strip() or email.partition("@")[0], 200),
            "password": make_password(None),
        }
        user, _ = User.objects.get_or_create(email=email, defaults=defaults)
        if queries.members(actor).filter(user=user).exists():
            return change_role(actor, user, role)
        membership = Membership.objects.create(team=actor.team, user=user, role=checked_role(role))
        record(actor, "member.added", email, role=role)
    return membership


def change_role(actor: Actor, user: User, role: str) -> Membership:
    with writing(actor, Role.OWNER, "change roles"):
        membership = queries.membership_of(actor, user)
        if membership.role != checked_role(role):
            _keep_an_owner(membership)
            record(actor, "member.role_changed", user.email, role=role, was=membership.role)
            membership.role = role
            membership.save()
    return membership


def remove_member(actor: Actor, user: User) -> None:
    """End a person's access at once. What they wrote stays."""
    with writing(actor, Role.OWNER, "remove members"):
        membership = queries.membership_of(actor, user)
        _keep_an_owner(membership)
        membership.delete()
        actor.team.tokens.filter(user=user, revoked_at=None).update(revoked_at=timezone.now())
        record(actor, "member.removed", user.email)


def checked_email(email: str) -> str:
    email = check_length("email", email, 254).strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid(f"{email!r} is not an email address.") from None
    return email


def checked_role(role: str) -> Role:
    if role not in Role.values:
        raise Invalid(f"role must be one of {', '.join(Role.values)}.")
    return Role(role)


def _keep_an_owner(leaving: Membership) -> None:
    others = leaving.team.memberships.filter(role=Role.OWNER).exclude(pk=leaving.pk)
    if leaving.role == Role.OWNER and not others.exists():
        raise Invalid(f"{leaving.user.email} is the only owner of {leaving.team}. Name another owner first.")
