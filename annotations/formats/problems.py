"""Everything that is wrong with an import, gathered so that it can be mended in one go."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from summarizers.errors import InputError

LISTED = 100


class Place(NamedTuple):
    file: str
    row: int | None = None

    def __str__(self) -> str:
        return self.file if self.row is None else f"{self.file}, row {self.row}"


class Problem(NamedTuple):
    place: Place
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class Problems:
    """Keeps the first hundred, and counts them all."""

    def __init__(self) -> None:
        self.listed: list[Problem] = []
        self.count = 0

    def __bool__(self) -> bool:
        return self.count > 0

    def add(self, place: Place, cause: str) -> None:
        self.count += 1
        if len(self.listed) < LISTED:
            self.listed.append(Problem(place, cause))

    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """Note a refusal, and carry on after the block."""
        try:
            yield
        except InputError as error:
            self.add(place, str(error))

    def in_order(self) -> list[Problem]:
        return sorted(self.listed, key=lambda each: (each.place.file, each.place.row or 0))

    def __str__(self) -> str:
        if self.count == 1:
            return f"{self.listed[0]} Nothing was stored."
        lines = [f"Nothing was stored, because of {self.count:,} problems:"]
        lines += [f"  {problem}" for problem in self.in_order()]
        if self.count > LISTED:
            lines.append(f"  … and {self.count - LISTED:,} more.")
        return "\n".join(lines)


def quoted(value: object) -> str:
    """A user's value in a message, cut to a length that can be read."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")
