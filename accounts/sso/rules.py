"""The operator's rules for who joins which team. The settings import this, so it knows no models."""

import re
from typing import NamedTuple

# A group's name may hold commas and equals signs, as an LDAP name does.
RULE = re.compile(r"(.+?)=([^=:,]+):\s*(\w+)\s*(?:,|$)")


class Rule(NamedTuple):
    match: str
    team: str
    role: str


def parse_rules(text: str, roles: tuple[str, ...]) -> list[Rule]:
    """Read `match=team:role` entries with commas between them, or raise ValueError."""
    rules = [Rule(*(part.strip() for part in found)) for found in RULE.findall(text)]
    if RULE.sub("", text).strip() or not all(
        rule.match and rule.team and rule.role in roles for rule in rules
    ):
        raise ValueError(text)
    return rules
