"""Setting, trying and removing a team's webhook."""

from typing import Any

from django.db.models import F, Max
from django.utils import timezone

from accounts.actors import Actor
from accounts.models import Role
from accounts.services.writing import record, writing
from patterns.models import Vote, Webhook
from patterns.queries.webhooks import get_webhook, webhooks
from patterns.services import slack
from patterns.services.posting import check_url, post

MANAGE = "manage the webhook"


def set_webhook(actor: Actor, url: str) -> Webhook:
    """A new URL starts afresh: it hears of no earlier dispute, and its first digest comes in a week."""
    with writing(actor, Role.OWNER, MANAGE):
        host = check_url(url := url.strip()).netloc
        if not (webhook := webhooks(actor).filter(url=url).first()):
            last_vote = Vote.objects.aggregate(last=Max("pk", default=0))["last"]
            webhook = Webhook(team=actor.team, url=url, announced_up_to=last_vote)
            webhook.save()
            record(actor, "webhook.set", actor.team.pk, host=host)
    return webhook


def remove_webhook(actor: Actor) -> None:
    with writing(actor, Role.OWNER, MANAGE):
        get_webhook(actor).delete()
        record(actor, "webhook.removed", actor.team.pk)


def try_webhook(actor: Actor) -> str:
    """Post a greeting, and return why that failed, or "". The caller holds no transaction."""
    with writing(actor, Role.OWNER, MANAGE):
        webhook = get_webhook(actor)
        record(actor, "webhook.tested", actor.team.pk)
    return deliver(webhook, slack.greeting(actor.team))


def deliver(webhook: Webhook, message: slack.Message, **progress: Any) -> str:
    """Post and note how it went; `progress` is saved only after a delivery. Return why it failed, or ""."""
    if failure := post(webhook.url, message):
        note(webhook, failure=failure, failed_at=timezone.now(), failures_in_a_row=F("failures_in_a_row") + 1)
    else:
        note(webhook, delivered_at=timezone.now(), failures_in_a_row=0, **progress)
    return failure


def note(webhook: Webhook, **fields: Any) -> None:
    # An owner may have replaced or removed it while the request was under way.
    Webhook.objects.filter(pk=webhook.pk, url=webhook.url).update(**fields)
