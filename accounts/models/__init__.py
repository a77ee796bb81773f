from accounts.models.credentials import ApiToken, SignInLink
from accounts.models.events import Authored, Event
from accounts.models.teams import Membership, Role, Team
from accounts.models.users import User

__all__ = ["ApiToken", "Authored", "Event", "Membership", "Role", "SignInLink", "Team", "User"]
