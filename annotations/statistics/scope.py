from dataclasses import dataclass

from summarizers.errors import InputError

KINDS = ("ratings", "comparisons")
PLANNED_KINDS = ("likert", "pairwise", "ranking")


@dataclass(frozen=True)
class Scope:
    """What a report is asked to cover, by name."""

    criterion: str = ""
    studies: tuple[str, ...] = ()
    systems: tuple[str, ...] = ()
    against: str = ""
    include_model: bool = False
    kind: str | None = None
    version: int | None = None
    looks: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.looks <= 1000:
            raise InputError("The number of looks must be from 1 to 1,000.")
        if self.seed < 0:
            raise InputError("The seed cannot be negative.")
