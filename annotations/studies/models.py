from django.db import models
from django.urls import reverse

from annotations.corpus.models import Collection, System, Topic
from annotations.names import MAX_NAME_LENGTH


class Study(models.Model):
    class Kind(models.TextChoices):
        LIKERT = "likert"
        PAIRWISE = "pairwise"
        RANKING = "ranking"
        BEST_WORST = "best-worst", "Best-worst"
        PYRAMID = "pyramid"
        LITE_PYRAMID = "lite-pyramid"
        IMPORTED = "imported"

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    # Room for the suffix of a collection's "-imported" study.
    name = models.CharField(max_length=MAX_NAME_LENGTH + 20, unique=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="studies")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.LIKERT)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    raters = models.PositiveIntegerField(default=1)
    seed = models.BigIntegerField(default=0)
    topics = models.ManyToManyField(Topic, related_name="studies")
    systems = models.ManyToManyField(System, related_name="studies")
    criteria = models.ManyToManyField("annotations.Criterion", related_name="studies")
    # Everything else that the researcher chose, as plain JSON that an export carries whole.
    options = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.name])


class Participant(models.Model):
    """An annotator's part in one study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    annotator = models.ForeignKey(
        "annotations.Annotator", models.CASCADE, related_name="participations"
    )
    excluded_at = models.DateTimeField(null=True, blank=True)
    exclusion_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "annotator"], name="unique_participant")
        ]

    def __str__(self) -> str:
        return f"{self.annotator} in {self.study}"
