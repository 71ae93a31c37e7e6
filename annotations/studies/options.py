"""What a researcher may choose about a study, beyond what is judged and by how many."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from annotations.studies.models import Study
from summarizers.errors import InputError
from summarizers.settings import configure

MAX_PAGE_SIZE = 500


@dataclass
class Known:
    """A summary whose right answer is known: a system's, or a text written for the purpose."""

    use: Literal["practice", "qualification", "check"] = "check"
    topic: str = ""
    system: str = ""
    text: str = ""
    # A rating is right from `low` to `high`, on this criterion or, with none named, on all.
    criterion: str = ""
    low: float | None = None
    high: float | None = None
    # In a comparison it must beat this text, or a spoiled copy of itself.
    worse: str = ""
    feedback: str = ""


@dataclass
class Options:
    title: str = ""
    guidelines: str = ""
    consent: str = ""
    display: Literal["typed", "markdown", "plain"] = "typed"
    sources: bool = True
    references: bool = False
    comments: bool = True
    skipping: bool = True
    spans: bool = False
    span_at_or_below: float | None = None
    sentences: bool = False
    ties: bool = True
    page_size: int | None = None
    appearances: int | None = None
    lease_minutes: float = 60
    cap: int | None = None
    paid_pages: int | None = None
    checks: float = 0
    repeats: float = 0
    pass_mark: float = 0.75
    min_seconds: float = 3
    disagreement: float = 0.5
    known: list[Known] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # those of a pyramid kind

    def __post_init__(self) -> None:
        for name in ("checks", "repeats", "pass_mark", "disagreement"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"The setting {name} is a share, from 0 to 1.")
        for name in ("page_size", "appearances", "paid_pages"):
            if getattr(self, name) is not None and not 1 <= getattr(self, name) <= MAX_PAGE_SIZE:
                raise InputError(f"The setting {name} must be from 1 to {MAX_PAGE_SIZE}.")
        if self.cap is not None and self.cap < (self.paid_pages or 1):
            raise InputError("The setting cap must be at least 1, and at least paid_pages.")
        if not 0 < self.lease_minutes <= 525_600:
            raise InputError("The setting lease_minutes must be above 0, and at most a year.")
        if self.span_at_or_below is not None:
            self.spans = True

    def known_for(self, use: str) -> list[Known]:
        return [each for each in self.known if each.use == use]


def options_of(study: Study) -> Options:
    names = {each.name for each in fields(Options)} - {"known"}
    known = [Known(**each) for each in study.options.get("known", ())]
    return Options(known=known, **{k: v for k, v in study.options.items() if k in names})


def parse_options(given: Mapping[str, Any]) -> Options:
    """From text or JSON values. `settings.KEY` is a short way to give one of a kind's settings."""
    flat = dict(given)
    known, settings = flat.pop("known", None) or [], flat.pop("settings", None) or {}
    if not isinstance(known, list) or not all(isinstance(each, Mapping) for each in known):
        raise InputError("known must be a list of entries, each with a topic and a summary.")
    if not isinstance(settings, Mapping):
        raise InputError("settings must be a mapping of names to values.")
    dotted = [key for key in flat if key.startswith("settings.")]
    settings = {**settings, **{key.partition(".")[2]: flat.pop(key) for key in dotted}}
    options = configure(Options, _given(flat))
    options.known = [configure(Known, _given(each)) for each in known]
    options.settings = settings
    return options


def stored_options(options: Options) -> dict[str, Any]:
    """Defaults are written out too, so that the record holds if a later release changes one."""
    return asdict(options)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, "")}
