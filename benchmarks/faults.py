"""Kills parts of sumloop at random while people rate and jobs run, then checks what is stored.

python -m benchmarks.faults [--kills 100] [--set-up embedded|server]. Linux only.
"""

import argparse
import itertools
import os
import random
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tqdm import tqdm

from benchmarks import crowd
from benchmarks.deployment import SET_UPS, UNREACHABLE, Client, Deployment, deployment
from benchmarks.services import descendants, wait_for

RATERS = 6
TOPICS = 8  # in the demo's corpus
ACTIVE = "SELECT id FROM jobs_job WHERE state IN ('queued', 'running')"


def keep_rating(rater: crowd.Rater) -> None:
    while not rater.hurry.is_set():
        if not rater.rate_page():
            raise RuntimeError("The study ran out of work.")


def keep_jobs_running(researcher: Client, stop: threading.Event) -> list[int]:
    """Training and summarizing take turns, up to four at a time. Returns those acknowledged."""
    launched = []
    numbers = itertools.count(1)
    while not stop.wait(0.5):
        with suppress(*UNREACHABLE):
            status, jobs = researcher.call("GET", "/api/v1/jobs/?page_size=20")
            if status != 200 or sum(not job["is_over"] for job in jobs["results"]) >= 4:
                continue
            if (number := next(numbers)) % 2:
                status, job = crowd.start_training(researcher, number, sampling_generations=2)
            else:
                order = {"method": "random", "system": f"job{number}", "seed": number}
                path = f"/api/v1/collections/{crowd.COLLECTION}/summarize/"
                status, job = researcher.call("POST", path, order)
            if status == 202:
                launched.append(job["id"])
            elif status < 500:
                raise RuntimeError(f"A job was refused: {job}")
    return launched


def strike(site: Deployment, draw: random.Random) -> list[str]:
    """Kill a part, at times two, either whole or one of its processes. Then bring them back."""
    count = min(len(site.services), 2 if draw.random() < 0.2 else 1)
    chosen = draw.sample(sorted(site.services), count)
    struck = []
    for name in chosen:
        service = site.services[name]
        if (children := descendants(service.process.pid)) and draw.random() < 0.75:
            with suppress(ProcessLookupError):
                os.kill(draw.choice(children), signal.SIGKILL)
                struck.append(f"a process of {name}")
        else:
            service.kill()
            struck.append(name)
    time.sleep(draw.uniform(0, 0.5))
    for service in site.services.values():
        service.wait_until_ready()
    return struck


def await_saves(raters: list[crowd.Rater], count: float) -> None:
    """Kills are paced by work done, so that a slow machine gets as much done between them."""

    def saved() -> int:
        return sum(len(rater.save_seconds) for rater in raters)

    target = saved() + count
    wait_for(lambda: saved() >= target, "more saves", 300)


def job_faults(site: Deployment, launched: list[int]) -> dict[str, int]:
    jobs = site.query("SELECT id, kind, state, error FROM jobs_job")
    done = Counter(kind for _, kind, state, _ in jobs if state == "done")
    models = site.query("SELECT id FROM learning_trainedmodel")
    systems = site.query(
        "SELECT count(m.id) FROM annotations_system s LEFT JOIN annotations_summary m "
        "ON m.system_id = s.id WHERE s.name LIKE 'job%' GROUP BY s.id"
    )
    return {
        "jobs lost": len(set(launched) - {job[0] for job in jobs}),
        "jobs neither done nor failed with a reason": sum(
            state != "done" and not (state == "failed" and error) for *_, state, error in jobs
        ),
        "jobs failed by a bug": sum(error.startswith("Unexpected") for *_, error in jobs),
        "results without a finished job, or the reverse": abs(len(models) - done["train"])
        + abs(len(systems) - done["summarize"]),
        "half-stored systems": sum(count != TOPICS for (count,) in systems),
    }


def describe_jobs(site: Deployment) -> None:
    for kind, state, error, count, resumed in site.query(
        "SELECT kind, state, error, count(*), count(l.job_id) FROM jobs_job j LEFT JOIN "
        "(SELECT DISTINCT job_id FROM jobs_logline WHERE text LIKE 'Interrupted%') l "
        "ON l.job_id = j.id WHERE kind IN ('train', 'summarize') GROUP BY 1, 2, 3"
    ):
        print(f"  {kind} jobs {state}: {count}, of which {resumed} were interrupted. {error}")


def run(site: Deployment, kills: int, saves: int, seed: int) -> bool:
    corpus = crowd.write_corpus(site.folder / "corpus", systems=600)
    site.run("import", corpus, "--collection", crowd.COLLECTION)
    tokens = crowd.open_study(site, "coherence,fluency", 3, page_size=3, annotators=RATERS)
    researcher = site.administrator()
    site.serve()
    stop, draw, struck = threading.Event(), random.Random(seed), Counter[str]()
    raters = [
        crowd.Rater(Client(site.port, token), number, 0.2, stop, changes_mind=0.2)
        for number, token in enumerate(tokens)
    ]
    with ThreadPoolExecutor(RATERS + 1) as pool, tqdm(total=kills, leave=False) as bar:
        rating = [pool.submit(keep_rating, rater) for rater in raters]
        launching = pool.submit(keep_jobs_running, researcher, stop)
        try:
            wait_for(lambda: len(site.query(ACTIVE)) > 1, "the first jobs", 300)
            while struck.total() < kills:
                await_saves(raters, draw.expovariate(1 / saves))
                struck.update(strike(site, draw))
                bar.update(struck.total() - bar.n)
        finally:
            stop.set()
    for each in rating:
        each.result()
    with suppress(TimeoutError):
        wait_for(lambda: not site.query(ACTIVE), "the last jobs", 600)
    faults = {
        "judgments lost, doubled or changed": crowd.misrecorded(site, raters),
        "finished pages left open": len(
            site.query("SELECT id FROM annotations_assignment WHERE state != 'done'")
        ),
        **job_faults(site, launching.result()),
    }
    if "postgres" not in site.services:
        faults["damage to the file"] = int(site.query("PRAGMA integrity_check") != [("ok",)])
    print(f"  {struck.total()} kills: {dict(struck)}")
    print(f"  judgments acknowledged: {sum(len(rater.acknowledged) for rater in raters):,}")
    print(f"  requests sent again: {dict(sum((rater.errors for rater in raters), Counter()))}")
    describe_jobs(site)
    for fault, count in faults.items():
        print(f"  {fault}: {count}")
    return not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set-up", choices=SET_UPS, help="default: both")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--saves", type=int, default=15, help="between kills, on average")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    sound = []
    for set_up in [given.set_up] if given.set_up else SET_UPS:
        print(set_up, flush=True)
        with deployment(set_up, SUMLOOP_WORKER_NICENESS="0") as site:
            sound.append(run(site, given.kills, given.saves, given.seed))
    sys.exit(0 if all(sound) else "Something was lost.")


if __name__ == "__main__":
    main()
