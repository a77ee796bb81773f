"""The memberships that the operator's domain and group rules give, and take back."""

import logging

from django.conf import settings

from accounts import queries
from accounts.actors import Actor
from accounts.errors import Invalid, NotFound
from accounts.models import Role, Source, Team, User
from accounts.services.members import end_membership, enrol, set_role
from accounts.services.writing import writing
from accounts.sso.rules import Rule

logger = logging.getLogger(__name__)

type Grant = tuple[Role, Source]
type Grants = dict[Team, Grant]


def matching_domains(emails: list[str]) -> list[Rule]:
    domains = {email.rpartition("@")[2] for email in emails}
    return [rule for rule in settings.SSO_DOMAINS if rule.match in domains]


def apply_rules(user: User, emails: list[str], groups: frozenset[str] | None) -> None:
    """`groups` is None from a provider that knows none, and then no group is lost."""
    by_domain, by_group, complete = _all_grants(emails, groups)
    # Renaming a team must not throw out everyone whom its rule let in.
    groups_are_known = groups is not None and complete
    held = {each.team for each in queries.memberships_of(user).filter(source=Source.GROUP)}
    for team in sorted({*by_domain, *by_group, *held}, key=lambda team: team.pk):
        operator = Actor.operator(team)
        with writing(operator, Role.OWNER, "apply the joining rules"):
            barred = team.removals.filter(user=user).exists()
            grant = by_group.get(team) or (None if barred else by_domain.get(team))
            _apply(operator, user, grant, follow_groups=groups_are_known or team in by_group)


def teams_by_rule(user: User, emails: list[str], groups: frozenset[str] | None) -> set[Team]:
    by_domain, by_group, _ = _all_grants(emails, groups)
    return {*by_group, *(team for team in by_domain if not team.removals.filter(user=user).exists())}


def _apply(operator: Actor, user: User, grant: Grant | None, *, follow_groups: bool) -> None:
    membership = queries.members(operator).filter(user=user).first()
    if membership is None:
        if grant:
            enrol(operator, user, *grant, by=grant[1])
        return
    if membership.source == Source.HAND or not follow_groups:
        return
    try:
        if grant:
            set_role(operator, membership, *grant)
        elif membership.source == Source.GROUP:
            end_membership(operator, membership, by=Source.GROUP)
    except Invalid:
        logger.warning(
            "Team %s keeps its only owner, whose group no longer gives that role.", operator.team.pk
        )


def _all_grants(emails: list[str], groups: frozenset[str] | None) -> tuple[Grants, Grants, bool]:
    """By domain, by group, and whether every matching group's team exists."""
    of_groups = [rule for rule in settings.SSO_GROUPS if rule.match in (groups or ())]
    return _grants(matching_domains(emails), Source.DOMAIN)[0], *_grants(of_groups, Source.GROUP)


def _grants(rules: list[Rule], source: Source) -> tuple[Grants, bool]:
    """The highest role in each team, and whether every rule's team exists."""
    grants, complete = {}, True
    for rule in sorted(rules, key=lambda rule: Role(rule.role).rank):
        try:
            grants[queries.team_named(rule.team)] = (Role(rule.role), source)
        except NotFound:
            logger.error(
                "TEAMLORE_SSO_%sS names the team %r, which does not exist.", source.upper(), rule.team
            )
            complete = False
    return grants, complete
