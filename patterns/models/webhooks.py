from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from accounts.models import Team


class Webhook(models.Model):
    """Where a team hears of disputes, and gets its weekly digest."""

    team = models.OneToOneField(Team, models.CASCADE, primary_key=True, related_name="webhook")
    url = models.TextField(help_text="A secret: whoever has it can post to the channel.")
    announced_up_to = models.PositiveBigIntegerField(default=0, help_text="The last vote dealt with, by id.")
    week_started_at = models.DateTimeField(default=timezone.now)
    delivered_at = models.DateTimeField("last delivery", null=True, blank=True)
    failure = models.TextField("last failure", blank=True)
    failed_at = models.DateTimeField(null=True, blank=True)
    failures_in_a_row = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Webhook of {self.team}"

    @property
    def address(self) -> str:
        """As much of the URL as may be shown."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}/…"
