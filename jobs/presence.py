"""Which workers are alive, and taking back the leases of those that are not."""

import fcntl
import time
import uuid
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.functions import Now

from jobs.leases import release_step
from jobs.models import Step, Worker


def running_steps() -> QuerySet[Step]:
    return Step.objects.filter(state=Step.State.RUNNING).defer("output")


class Presence:
    """A heartbeat in the database for other machines, and a file lock for this one.

    The system drops the lock when the worker dies, so a restart need not wait out the lease.
    """

    def __init__(self, *, takes_any_job: bool) -> None:
        self.name = uuid.uuid4().hex
        self._takes_any_job = takes_any_job
        self._last_beat = self._steady_since = 0.0
        _lock_path(self.name).parent.mkdir(exist_ok=True)
        self._lock = _lock_path(self.name).open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def beat(self) -> None:
        lease = settings.JOBS_LEASE_SECONDS
        if time.time() - self._last_beat < lease / 10:
            return
        if not Worker.objects.filter(name=self.name).update(seen_at=Now()):
            Worker.objects.create(name=self.name, seen_at=Now(), takes_any_job=self._takes_any_job)
        if time.time() - self._last_beat > lease / 2:
            self._steady_since = time.time()
        self._last_beat = time.time()

    def recover_lost_steps(self) -> None:
        forget_dead_local_workers()
        # After an outage or a long lock nobody could beat. Give the others time to.
        if time.time() - self._steady_since > settings.JOBS_LEASE_SECONDS / 3:
            _forget(Worker.objects.exclude(pk__in=Worker.objects.alive()))
        for step in running_steps().exclude(worker__in=Worker.objects.values("name")):
            release_step(step, "its worker stopped answering")

    def leave(self) -> None:
        try:
            for step in running_steps().filter(worker=self.name):
                release_step(step, "its worker was shut down", counts=False)
            _forget(Worker.objects.filter(name=self.name))
        finally:
            self._lock.close()


def forget_dead_local_workers() -> None:
    for name in list(Worker.objects.values_list("name", flat=True)):
        try:
            with _lock_path(name).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:  # on another machine, or alive
            continue
        _forget(Worker.objects.filter(name=name))


def a_local_worker_is_up() -> bool:
    forget_dead_local_workers()
    return any(_lock_path(worker.name).exists() for worker in Worker.objects.serving())


def _forget(workers: QuerySet[Worker]) -> None:
    for name in list(workers.values_list("name", flat=True)):
        workers.filter(name=name).delete()
        _lock_path(name).unlink(missing_ok=True)


def _lock_path(name: str) -> Path:
    return settings.SUMLOOP_HOME / "workers" / f"{name}.lock"
