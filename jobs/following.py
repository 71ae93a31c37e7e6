"""Watching a job from the command line."""

import sys
import time
from contextlib import ExitStack

from django.conf import settings
from django.db import connection
from tqdm import tqdm

from jobs.kinds import kind_named
from jobs.launching import cancel, why_waiting
from jobs.models import Job, Worker
from jobs.presence import forget_dead_local_workers
from jobs.supervising import Supervisor
from jobs.working import work_on
from summarizers.errors import InputError

POLL_SECONDS = 0.1


def follow(job: Job) -> Job:
    """Wait for a job, with a worker of its own whenever no other is up. Ctrl-C cancels it."""
    try:
        if connection.in_atomic_block:
            work_on(job.pk)  # no other process can see it
            job.refresh_from_db()
        else:
            _watch(job)
    except KeyboardInterrupt:
        cancel(job)
    except Job.DoesNotExist:
        raise InputError("The job was deleted along with its collection.") from None
    if job.state != Job.State.DONE:
        raise InputError(job.error or "The job was cancelled, and nothing was stored.")
    return job


def _watch(job: Job) -> None:
    supervisor = None
    tqdm.monitor_interval = 0  # no thread, since this process forks
    with ExitStack() as stack:
        bar = stack.enter_context(_progress_bar(job))
        while not job.is_over:
            if supervisor is None and not _a_worker_is_up():
                processes = settings.JOBS_PROCESSES if kind_named(job.kind).split else 1
                supervisor = stack.enter_context(Supervisor(processes, [job.lane], job))
            if supervisor:
                supervisor.tend()
            time.sleep(POLL_SECONDS)
            job.refresh_from_db()
            bar.set_postfix_str(why_waiting(job, workers_up=True) or job.message, refresh=False)
            bar.update(job.progress - bar.n)


def _a_worker_is_up() -> bool:
    forget_dead_local_workers()
    return Worker.objects.serving().exists()


def _progress_bar(job: Job) -> tqdm:
    # In a log file, a job that fails at once leaves its reason and nothing else.
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=job.title,
        total=1,
        bar_format="{desc} {percentage:3.0f}% |{bar:20}| {elapsed}{postfix}",
        leave=False,
        miniters=0,
        dynamic_ncols=terminal,
        delay=0 if terminal else 15,
        mininterval=0.1 if terminal else 15,
    )
