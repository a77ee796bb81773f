from accounts.models import Invitation
from accounts.services.invitations import invite
from accounts.services.service_accounts import add_service_account
from tests.doors.door import Page, Route
from tests.doors.scene import TEAMS_ONLY

MODELS = [Invitation]
INVITEE = {"email": "newcomer@example.com", "role": "member"}
ACCOUNT = {"name": "nightly", "role": "member"}

DOORS = [
    Page("GET /welcome/"),
    Page("GET /settings/invitations/", "owner"),
    Page("POST /settings/invitations/", "owner", INVITEE),
    Page("POST /settings/invitations/{invitation}/revoke/", "owner"),
    Page("GET /settings/service-accounts/", "owner"),
    Page("POST /settings/service-accounts/", "owner", ACCOUNT),
    Page("POST /settings/service-accounts/{service}/tokens/", "owner"),
    Page(
        "POST /admin/accounts/invitation/", "owner", {"action": "revoke", "_selected_action": "{invitation}"}
    ),
    Route("GET /api/v1/invitations", "owner"),
    Route("POST /api/v1/invitations", "owner", INVITEE),
    Route("DELETE /api/v1/invitations/{invitation}", "owner"),
    Route("GET /api/v1/service-accounts"),
    Route("POST /api/v1/service-accounts", "owner", ACCOUNT),
]


def furnish(scene):
    invitation = invite(scene.owner, f"{TEAMS_ONLY}@example.com", "member").invitation
    scene.names |= {
        "invitation": invitation.pk,
        "service": add_service_account(scene.owner, TEAMS_ONLY).user_id,
    }
    scene.rows[Invitation] = invitation
