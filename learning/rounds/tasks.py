from annotations.studies.signals import study_filled
from jobs.kinds import JobKind, register
from jobs.signals import tick
from learning.rounds.opening import draw_topics, finish_opening, split_opening
from learning.rounds.starting import start_due_rounds
from learning.rounds.training import finish_learning, prepare_topics, split_learning

register(
    JobKind(
        "round-train", finish_learning, split_learning, prepare_topics, long=True, steps_share=0.5
    )
)
register(JobKind("round-open", finish_opening, split_opening, draw_topics, long=True))
study_filled.connect(start_due_rounds)
tick.connect(start_due_rounds)
