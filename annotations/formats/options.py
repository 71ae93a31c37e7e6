import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from annotations.corpus.models import MAX_ID_LENGTH
from annotations.formats.readers.values import language
from annotations.names import check_name
from summarizers.errors import InputError

ORIGINS = ("imported", "model")
DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first")
_NUMBER = r"-?\d{1,9}(?:\.\d+)?"
_SCALE = re.compile(rf"({_NUMBER})\s*(?:-|–|\.\.|to)\s*({_NUMBER})")


@dataclass(frozen=True)
class Options:
    """How to read an import. What is left empty is taken from the files."""

    format: str = ""
    encoding: str = ""
    study: str = ""
    origin: str = ""
    criterion: str = ""  # of a table's only column of values
    system: str = ""  # of a table that names none
    language: str = ""  # of new topics that name none
    budget: int | None = None  # of new topics that have none
    decimal: str = ""
    dates: str = ""
    replace: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)  # a column's name to its role
    scales: Mapping[str, str] = field(default_factory=dict)  # a criterion to, say, "1-5"

    def __post_init__(self) -> None:
        _check_choice("origin", self.origin, ORIGINS)
        _check_choice("decimal mark", self.decimal, DECIMAL_MARKS)
        _check_choice("order of dates", self.dates, DATE_ORDERS)
        if self.study:
            check_name(self.study, "study")
        if self.budget is not None and not 0 < self.budget < 2**31:
            raise InputError("A budget is a number of words above 0.")
        if max(len(self.criterion), len(self.system)) > MAX_ID_LENGTH:
            raise InputError(f"A criterion or system has up to {MAX_ID_LENGTH} characters.")
        language(self.language)
        if self.encoding:
            _check_encoding(self.encoding)
        for scale in self.scales.values():
            scale_ends(scale)


def scale_ends(text: str) -> tuple[float, float]:
    match = _SCALE.fullmatch(text.strip())
    if not match or float(match[1]) >= float(match[2]):
        raise InputError(f"Write a scale from its lowest to its highest value, as 1-5: {text!r}.")
    return float(match[1]), float(match[2])


def _check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value and value not in choices:
        raise InputError(f"The {what} is {' or '.join(choices)}, not {value!r}.")


def _check_encoding(name: str) -> None:
    try:
        "".encode(codecs.lookup(name).name)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{name!r} is not a text encoding. Try utf-8, utf-16, windows-1252 or iso-8859-7."
        ) from error
