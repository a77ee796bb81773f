from django.db.models import QuerySet

from accounts.actors import Actor
from accounts.errors import NotFound
from accounts.models import Role
from patterns.models import Webhook


def webhooks(actor: Actor) -> QuerySet[Webhook]:
    """The team's one webhook, or none."""
    actor.require(Role.MODERATOR, "see the webhook")
    return Webhook.objects.filter(team=actor.team)


def get_webhook(actor: Actor) -> Webhook:
    if webhook := webhooks(actor).first():
        return webhook
    raise NotFound("The team has no webhook.")
