"""200 annotators rate DUC 2006 for five minutes while θ trains, against one annotator alone.

python -m benchmarks.load [--seconds 300] [--set-up embedded|server]
"""

import argparse
import math
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks import crowd
from benchmarks.corpora import corpus
from benchmarks.deployment import SET_UPS, Client, Deployment, deployment

CRITERIA = "coherence,fluency"
PAGE_SIZE = 5
SUMMARIES = (
    "SELECT m.id FROM annotations_summary m JOIN annotations_system s ON s.id = system_id "
    "WHERE NOT is_human AND text IS NOT NULL"
)


def milliseconds(seconds: list[float], percentile: int) -> float:
    return 1000 * statistics.quantiles(seconds, n=100)[percentile - 1]


def time_alone(site: Deployment, token: str) -> list[float]:
    rater = crowd.Rater(Client(site.port, token), 0, 0.1, threading.Event(), "alone")
    for _ in range(23):
        rater.rate_page()
    return rater.save_seconds[30:]  # the first are slow, and would flatter the ratio


def rate_until_full(rater: crowd.Rater) -> None:
    rater.wait()
    while rater.rate_page():
        pass


def keep_training(researcher: Client, seconds: float) -> float:
    """Returns the share of the time for which a training job was running."""
    deadline, states, job = time.monotonic() + seconds, [], None
    while time.monotonic() < deadline:
        if job is None or job["is_over"]:
            _, job = crowd.start_training(researcher, len(states) + 1)
        time.sleep(1)
        _, job = researcher.call("GET", job["url"])
        if job["state"] == "failed":
            raise RuntimeError(job["error"])
        states.append(job["state"] == "running")
    researcher.call("POST", f"{job['url']}cancel/")
    return statistics.mean(states)


def miscounted(site: Deployment, summaries: int, raters: int) -> int:
    counts = site.query(
        "SELECT count(DISTINCT annotator_id), count(*) FROM annotations_judgment j JOIN "
        f"annotations_study s ON s.id = study_id WHERE s.name = '{crowd.STUDY}' "
        "GROUP BY summary_id, criterion_id"
    )
    return 2 * summaries - counts.count((raters, raters))


def run(site: Deployment, annotators: int, seconds: float, pause: float) -> bool:
    site.run("import", corpus("duc2006"), "--collection", crowd.COLLECTION)
    summaries = len(site.query(SUMMARIES))
    # Just more work than the time allows. What is left is then done at full speed, untimed.
    raters = math.ceil(1.1 * annotators * seconds / pause / (2 * summaries))
    tokens = crowd.open_study(site, CRITERIA, raters, PAGE_SIZE, annotators)
    (single,) = crowd.open_study(site, CRITERIA, 1, PAGE_SIZE, 1, name="alone")
    researcher = site.administrator()
    site.serve()
    alone = time_alone(site, single)
    hurry = threading.Event()
    people = [crowd.Rater(Client(site.port, t), n, pause, hurry) for n, t in enumerate(tokens)]
    with ThreadPoolExecutor(annotators) as pool:
        rating = pool.map(rate_until_full, people)
        try:
            training = keep_training(researcher, seconds)
        finally:
            hurry.set()
        list(rating)
    together = [each for person in people for each in person.save_seconds]
    errors = sum((person.errors for person in people), Counter())
    wrong = miscounted(site, summaries, raters)
    for label, times in (("alone", alone), (f"{annotators} at once", together)):
        median, p95 = milliseconds(times, 50), milliseconds(times, 95)
        print(f"  {label}: {len(times):,} saves, median {median:.1f} ms, p95 {p95:.1f} ms")
    print(f"  ratio of p95: {milliseconds(together, 95) / milliseconds(alone, 95):.2f} (aim: 3)")
    print(f"  training ran for {training:.0%} of the time; errors: {dict(errors) or 0}")
    print(f"  summaries over or under their {raters} raters: {wrong} of {summaries:,}")
    return not errors and not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set-up", choices=SET_UPS, help="default: both")
    parser.add_argument("--annotators", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--pause", type=float, default=5, help="mean seconds between clicks")
    given = parser.parse_args()
    sound = []
    for set_up in [given.set_up] if given.set_up else SET_UPS:
        print(set_up, flush=True)
        with deployment(set_up) as site:
            sound.append(run(site, given.annotators, given.seconds, given.pause))
    sys.exit(0 if all(sound) else "There were errors.")


if __name__ == "__main__":
    main()
