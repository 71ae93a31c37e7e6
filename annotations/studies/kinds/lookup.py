from functools import cache
from pkgutil import resolve_name

from annotations.studies.kinds.protocol import Kind
from summarizers.errors import InputError

_MODULES = {
    "likert": "annotations.studies.kinds.likert",
    "pairwise": "annotations.studies.kinds.comparing",
    "ranking": "annotations.studies.kinds.comparing",
    "best-worst": "annotations.studies.kinds.comparing",
    "pyramid": "annotations.pyramids.kinds",
    "lite-pyramid": "annotations.pyramids.kinds",
}
KIND_NAMES = tuple(_MODULES)
COMPARING = ("pairwise", "ranking", "best-worst")
ON_CRITERIA = ("likert", *COMPARING)


@cache
def kind_named(name: str) -> Kind:
    if name not in _MODULES:
        raise InputError(f"There is no kind {name!r}. Choose from: {', '.join(KIND_NAMES)}.")
    return resolve_name(f"{_MODULES[name]}:KINDS")[name]
