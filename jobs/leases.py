"""Every change of a job's state. Transactions lock the job before its steps."""

import os
import uuid
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from jobs.models import Job, LogLine, Payload, Step

MAX_ATTEMPTS = 10


class Stopped(BaseException):
    """The job was cancelled or its step went to another worker.

    Like KeyboardInterrupt, it passes through a library's `except Exception`.
    """


def waiting_steps(job_id: int) -> QuerySet[Step]:
    return Step.objects.filter(job=job_id, state=Step.State.WAITING)


def held(step: Step) -> QuerySet[Step]:
    return Step.objects.filter(pk=step.pk, lease=step.lease, state=Step.State.RUNNING)


def claim_step(job_id: int, worker: str) -> Step | None:
    while step := waiting_steps(job_id).first():
        step.lease = uuid.uuid4().hex
        taken = waiting_steps(job_id).filter(pk=step.pk)
        if taken.update(
            state=Step.State.RUNNING, lease=step.lease, worker=worker, process=os.getpid()
        ):
            Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING, started_at=timezone.now(), broker_down=False
            )
            return step
    return None


def lock_job_of(step: Step) -> Job:
    job = Job.objects.select_for_update(no_key=True).filter(pk=step.job_id).first()
    if job is None or not held(step).select_for_update().exists():
        raise Stopped
    return job


@transaction.atomic
def store_keys(step: Step, keys: Iterable[Any]) -> None:
    job = lock_job_of(step)
    steps = [Step(job=job, phase=Step.Phase.STEP, key=key) for key in keys]
    held(step).delete()
    Step.objects.bulk_create(steps or [Step(job=job, phase=Step.Phase.FINISH)])
    Job.objects.filter(pk=job.pk).update(steps_total=len(steps))


@transaction.atomic
def store_output(step: Step, output: bytes, steps_share: float) -> None:
    job = lock_job_of(step)
    held(step).update(state=Step.State.DONE, output=output)
    job.steps_done += 1
    job.progress = max(job.progress, steps_share * job.steps_done / job.steps_total)
    job.broker_down = False
    job.save(update_fields=["steps_done", "progress", "broker_down"])
    if job.steps_done == job.steps_total:
        job.steps.create(phase=Step.Phase.FINISH)


@transaction.atomic
def end_job(job_id: int, state: Job.State, **fields: Any) -> bool:
    """Dropping the steps takes every lease away, which stops whoever is still at work."""
    active = Job.objects.filter(pk=job_id, state__in=Job.ACTIVE)
    ended = active.update(state=state, ended_at=timezone.now(), broker_down=False, **fields)
    Step.objects.filter(job=job_id).delete()
    Payload.objects.filter(job=job_id).delete()
    return bool(ended)


@transaction.atomic
def fail_step(step: Step, reason: str) -> None:
    lock_job_of(step)
    end_job(step.job_id, Job.State.FAILED, error=reason)


@transaction.atomic
def release_step(step: Step, cause: str, *, counts: bool = True) -> None:
    """Put an interrupted step back, unless it is itself what keeps bringing workers down."""
    try:
        lock_job_of(step)
    except Stopped:
        return
    if counts and step.attempts + 1 >= MAX_ATTEMPTS:
        reason = f"Given up after {MAX_ATTEMPTS} interruptions. The last time, {cause}."
        end_job(step.job_id, Job.State.FAILED, error=reason)
        return
    held(step).update(state=Step.State.WAITING, lease="", attempts=F("attempts") + int(counts))
    LogLine.objects.create(job_id=step.job_id, text=f"Interrupted: {cause}. It will be resumed.")
