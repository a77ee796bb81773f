from django.db import models

from accounts.models import Team


class Webhook(models.Model):
    """Where a team hears of disputes, and gets its weekly digest."""

    team = models.OneToOneField(Team, models.CASCADE, primary_key=True, related_name="webhook")
    url = models.TextField()

    def __str__(self) -> str:
        return f"Webhook of {self.team}"
