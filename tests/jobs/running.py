from jobs.models import Job
from jobs.working import work_on


def run_now(job):
    """Run a job, or the job with this id, in this process. Returns it as it ended."""
    job_id = getattr(job, "pk", job)
    work_on(job_id)
    return Job.objects.get(pk=job_id)
