from django.utils import timezone

from patterns.models.jobs import Job, JobRun
from tests.doors.door import Route
from tests.doors.scene import MODERATORS_ONLY, TEAMS_ONLY

DOORS = [Route("GET /api/v1/jobs", "moderator")]
MODELS = [JobRun]


def furnish(scene):
    scene.rows[JobRun] = JobRun.objects.create(
        team=scene.owner.team,
        job=Job.objects.create(name="embed"),
        started_at=timezone.now(),
        finished_at=timezone.now(),
        error=f"{TEAMS_ONLY} {MODERATORS_ONLY}",
    )
