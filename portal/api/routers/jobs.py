from typing import TypedDict

from ninja import Router

from patterns.jobs.status import JobStatus, job_statuses
from patterns.tasks import JOBS
from portal.api.calls import Call
from portal.api.errors import ERRORS

router = Router(tags=["jobs"])


class JobPage(TypedDict):
    items: list[JobStatus]
    count: int


@router.get("jobs", response={200: JobPage, **ERRORS})
def list_jobs(request: Call) -> JobPage:
    """Each background job's last run for this team. For moderators."""
    statuses = job_statuses(request.auth, JOBS)
    return {"items": statuses, "count": len(statuses)}
