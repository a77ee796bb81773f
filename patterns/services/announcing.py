"""What the jobs post to a team's webhook. A failure is noted on the webhook, and a later run tries again."""

from datetime import timedelta

from django.utils import timezone

from accounts.actors import Actor
from patterns.models import Pattern, Status, Webhook
from patterns.queries.disputes import objections
from patterns.queries.patterns import in_given_order
from patterns.queries.review import review_queue
from patterns.queries.webhooks import webhooks
from patterns.services import slack
from patterns.services.webhooks import deliver, note

MOST_LISTED = 10
WEEK = timedelta(days=7)
FIRST_WAIT = timedelta(seconds=30)
MOST_DOUBLINGS = 6


def announce_disputes(actor: Actor) -> int:
    """Post, in one message, the patterns that have become disputed. Return how many."""
    if not (webhook := _ready(actor)):
        return 0
    cursor = webhook.announced_up_to
    # With the team or the status in the filter, SQLite would walk the team's patterns, not these few.
    recent = Pattern.objects.filter(dispute__gt=cursor).order_by("dispute_id")
    rows = [row for row in recent.values_list("pk", "team", "status", "dispute") if row[1] == actor.team.pk]
    if not rows:
        return 0
    live = [pk for pk, _, status, _ in rows if status == Status.LIVE]
    standing = objections(live)
    # Correcting again, as a looping agent does, or joining in, makes no new dispute.
    new = [pk for pk in live if pk in standing and all(each.first > cursor for each in standing[pk])]
    progress = {"announced_up_to": rows[-1][3]}
    if not new:
        note(webhook, **progress)
        return 0
    message = slack.disputes(actor.team, in_given_order(actor, new[:MOST_LISTED]), len(new))
    return 0 if deliver(webhook, message, **progress) else len(new)


def send_digest(actor: Actor) -> int:
    """Once a week, post the top of the review queue. Return how many items were listed."""
    now = timezone.now()
    if not (webhook := _ready(actor)) or now < webhook.week_started_at + WEEK:
        return 0
    queue = review_queue(actor, page=slice(MOST_LISTED))
    if not queue.items:
        note(webhook, week_started_at=now)
        return 0
    return 0 if deliver(webhook, slack.digest(actor.team, queue), week_started_at=now) else len(queue.items)


def _ready(actor: Actor) -> Webhook | None:
    """The webhook, unless it failed too recently to be tried again."""
    webhook = webhooks(actor).first()
    if webhook and webhook.failed_at and webhook.failures_in_a_row:
        wait = FIRST_WAIT * 2 ** min(webhook.failures_in_a_row - 1, MOST_DOUBLINGS)
        return webhook if timezone.now() >= webhook.failed_at + wait else None
    return webhook
