"""Uploads and downloads. They live in the database, which is all that workers share."""

from django.db import models
from django.urls import reverse

from annotations.corpus.models import Collection
from jobs.models import Job


class Transfer(models.Model):
    """Files on their way in or out, kept for a week."""

    class Direction(models.TextChoices):
        UPLOAD = "upload"
        DOWNLOAD = "download"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="transfers")
    direction = models.CharField(max_length=10, choices=Direction)
    name = models.CharField(max_length=255)
    size = models.BigIntegerField(default=0)
    file = models.CharField(max_length=255, blank=True)  # a finished download's pieces have this
    # The latest job that read or wrote the files.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse(self.direction, args=[self.pk])


class Piece(models.Model):
    """A few megabytes of a file, so that no file is ever held in memory whole."""

    transfer = models.ForeignKey(Transfer, models.CASCADE, related_name="pieces")
    file = models.CharField(max_length=255)
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"Part of {self.file}"
