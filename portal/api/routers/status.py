from ninja import Router

from patterns.queries.health import Health, health
from portal.api.calls import Call
from portal.api.errors import ERRORS

router = Router(tags=["team"])


@router.get("health", response={200: Health, **ERRORS})
def get_health(request: Call) -> Health:
    """The figures behind the home page's charts."""
    return health(request.auth)
