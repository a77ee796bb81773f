"""The people of a team's export."""

from accounts.models import Membership, Role, Source, Team, User
from accounts.services.members import SERVICE_DOMAIN, checked_email, checked_role, new_person, personal_email
from patterns.exchange.json_lines import Line
from patterns.services.team_lines import PERSON_FIELDS, column_value


def restore_person(team: Team, line: Line) -> User:
    """An account that the installation already has stays as it is, and an owner stays an owner."""
    if line["is_service"]:
        email = checked_email(f"{line['email'].partition('@')[0]}@team-{team.pk}.{SERVICE_DOMAIN}")
    else:
        email = personal_email(line["email"])
    if (user := User.objects.filter(email=email).first()) is None:
        user = new_person(email, line["name"])
        for name in PERSON_FIELDS:
            setattr(user, name, column_value(User, name, line[name]))
        user.save()
    member = team.memberships.filter(user=user).first()
    if line.get("role") and not (member and member.role == Role.OWNER):
        member = member or Membership(team=team, user=user)
        member.role, member.source = checked_role(line["role"]), Source(line["source"])
        member.created_at = column_value(Membership, "created_at", line["joined_at"])
        member.save()
    if line["removed"] and not member:
        team.removals.get_or_create(user=user)
    return user
