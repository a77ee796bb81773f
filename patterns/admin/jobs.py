from django.contrib import admin
from django.db.models import QuerySet

from accounts.actors import Actor
from patterns.admin.base import TeamAdmin
from patterns.jobs.status import last_runs, state_of
from patterns.models.jobs import JobRun


class JobRunAdmin(TeamAdmin):
    list_display = ["name", "team", "state", "finished_at", "count", "note", "error"]
    list_select_related = ["job", "team"]
    fields = readonly_fields = ["name", "state", "started_at", "finished_at", "count", "note", "error"]

    def rows_of(self, actor: Actor) -> QuerySet[JobRun]:
        return last_runs(actor)

    def event_subject(self, row: JobRun) -> str:
        return row.job_id

    @admin.display(ordering="job")
    def name(self, row: JobRun) -> str:
        return row.job_id

    def state(self, row: JobRun) -> str:
        return state_of(row.job, row)


ADMINS = {JobRun: JobRunAdmin}
