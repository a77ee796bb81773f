from django.db import models


class Job(models.Model):
    """The last run of one background job."""

    name = models.CharField(max_length=50, primary_key=True)

    def __str__(self) -> str:
        return self.name
