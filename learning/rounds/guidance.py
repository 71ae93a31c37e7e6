"""Where a collection stands in the loop, and the one thing to do next."""

from dataclasses import dataclass

from django.urls import reverse

from annotations.corpus.lookup import topics_with_documents
from annotations.corpus.models import Collection
from annotations.studies.models import Study
from jobs.launching import why_waiting
from learning.rounds.models import Round
from learning.rounds.progress import LoopProgress, RoundProgress
from learning.rounds.setup import TOO_FEW_TOPICS


@dataclass(frozen=True)
class NextStep:
    stage: str  # the part of the picture to light: train, summarize, rate, or none
    status: str
    label: str
    url: str
    command: str
    starts_round: bool = False  # the button posts, rather than links
    fraction: float | None = None


def first_step() -> NextStep:
    return NextStep(
        "",
        "Start with a collection: some documents, and any summaries or ratings that you have.",
        "Make a collection",
        reverse("collections"),
        "sumloop import FOLDER --collection NAME",
    )


def next_step(collection: Collection, progress: LoopProgress | None) -> NextStep:
    name = collection.name
    if progress and progress.rounds:
        return _during(name, progress.rounds[-1])
    topics = topics_with_documents([collection])
    if (count := topics.count()) < 2:
        status = TOO_FEW_TOPICS if count else f"{name} has no documents to summarize yet."
        command = f"sumloop import FOLDER --collection {name}"
        return NextStep("", status, "Import documents", reverse("import", args=[name]), command)
    status = "A round trains a model, summarizes, and opens a blind study of what is worth rating."
    url = reverse("loop-settings", args=[name])
    has_budget = (progress and progress.loop.budget) or not topics.filter(budget=None).exists()
    command = f"sumloop loop {name}" + ("" if has_budget else " --budget 100")
    return NextStep("", status, "Set up round 1", url, command)


def _during(name: str, progress: RoundProgress) -> NextStep:
    round_, start = progress.round, reverse("loop-round", args=[name])
    number, job, command = round_.number, round_.job, f"sumloop loop {name}"
    if round_.state == Round.State.DONE:
        status = f"Round {number} is complete, and its ratings can teach the next model."
        return NextStep("", status, f"Start round {number + 1}", start, command, starts_round=True)
    if round_.state == Round.State.RATING and round_.study and progress.study:
        return _rating(round_.study, number, progress.study.done, progress.study.wanted)
    stage = "summarize" if round_.trained else "train"
    if round_.state == Round.State.STOPPED or job is None:
        status = f"Round {number} stopped. {(job and job.error) or 'Its job was cancelled.'}"
        return NextStep(stage, status, f"Resume round {number}", start, command, starts_round=True)
    status = f"Round {number} is {round_.state}. {why_waiting(job)}".strip()
    url = job.get_absolute_url()
    return NextStep(stage, status, "Watch the job", url, command, fraction=job.progress)


def _rating(study: Study, number: int, done: int, wanted: int) -> NextStep:
    url, invite = study.get_absolute_url(), f"sumloop study invite {study} --count 3"
    if study.state != Study.State.OPEN:
        status = f"The study of round {number} is {study.state}."
        return NextStep("rate", status, "Open the study", url, f"sumloop study open {study}")
    status = f"Round {number} is waiting for people: {done} of {wanted} pages are rated."
    if done:
        return NextStep(
            "rate", status, "See the study", url, invite, fraction=done / max(wanted, 1)
        )
    if number > 1:
        status += " Personal links from earlier rounds lead on to it."
    url = reverse("study-recruiting", args=[study.name])
    return NextStep("rate", status, "Invite annotators", url, invite, fraction=0)
