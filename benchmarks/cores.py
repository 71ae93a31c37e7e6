"""`sumloop train theta` and `summarize` on DUC 2006 with one worker process and with two.

    python -m benchmarks.cores

Each run has a fresh home, so nothing is reused but the compiled code. Needs a quiet machine.
"""

import resource
import time

from tabulate import tabulate

from benchmarks.corpora import corpus
from benchmarks.deployment import Deployment, deployment

TOPICS = 50


def timed(site: Deployment, *arguments: object) -> float:
    start = time.perf_counter()
    site.run(*arguments)
    return time.perf_counter() - start


def measure(workers: int, *options: str) -> tuple[float, float]:
    with deployment("embedded", SUMLOOP_WORKERS=str(workers)) as site:
        site.run("import", corpus("duc2006"), "--collection", "duc")
        training = timed(site, "train", "theta", "--collection", "duc", "--name", "m", *options)
        return training, timed(site, "summarize", "duc", "--with", "m", *options)


def main() -> None:
    measure(1, "--topics", "D0601,D0602")  # compiles, if this is the first use
    one, two = measure(1), measure(2)
    rows = [
        ["training, s", one[0], two[0], one[0] / two[0]],
        ["extraction, s a topic", one[1] / TOPICS, two[1] / TOPICS, one[1] / two[1]],
    ]
    print(tabulate(rows, ["", "one core", "two cores", "ratio"], "github", floatfmt=".2f"))
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"Largest process: {largest:.0f} MB")


if __name__ == "__main__":
    main()
