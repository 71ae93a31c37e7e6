"""Which part of a collection an export holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from annotations.corpus.models import Collection
from annotations.judgments.models import Origin, Standing
from annotations.studies.models import Study


@dataclass(frozen=True)
class Selection:
    collection: Collection
    studies: Sequence[Study] = ()  # none means all
    criteria: Sequence[str] = ()
    since: date | None = None
    until: date | None = None  # that day included
    sources: bool = True
    include_model: bool = False
    include_surplus: bool = False

    def chosen_studies(self) -> list[Study]:
        return list(self.studies or self.collection.studies.order_by("created_at", "pk"))

    def matching(self, answers: Any) -> Any:
        """The judgments, comparisons or remarks that pass the filters, whatever their standing."""
        rows = answers.filter(study__in=self.studies or self.collection.studies.all())
        if self.criteria and hasattr(rows.model, "criterion"):
            rows = rows.filter(criterion__name__in=self.criteria)
        if self.since:
            rows = rows.filter(given_at__gte=datetime.combine(self.since, time.min, UTC))
        if self.until:
            rows = rows.filter(given_at__lte=datetime.combine(self.until, time.max, UTC))
        return rows

    def counted(self, answers: Any) -> Any:
        return self.matching(answers).counted(
            include_model=self.include_model, include_surplus=self.include_surplus
        )

    def narrow(self, answers: Any) -> Any:
        """What a bundle holds: the counted answers, and those of repeats and excluded people."""
        rows = self.matching(answers)
        if not self.include_model:
            rows = rows.exclude(origin=Origin.MODEL)
        return rows if self.include_surplus else rows.exclude(standing=Standing.SURPLUS)
