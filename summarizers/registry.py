"""The names of models and baselines. Classes load on demand, since some are slow to import."""

from pkgutil import resolve_name
from typing import Any

from summarizers.errors import InputError

MODELS = {
    "theta": "summarizers.theta:Theta",
    "supmmd": "summarizers.supmmd:SupMMD",
    "sfour": "summarizers.baselines.sfour:SFour",
    "s3": "summarizers.metrics.s3:S3",
}
BASELINES = {
    "lead": "summarizers.baselines.lead:Lead",
    "random": "summarizers.baselines.random:Random",
    "lexrank": "summarizers.baselines.lexrank:LexRank",
    "icsi": "summarizers.baselines.icsi:ICSI",
    "kl-greedy": "summarizers.baselines.kl_greedy:KLGreedy",
    "js-gen": "summarizers.baselines.js_gen:JSGen",
    "unsup-mmd": "summarizers.supmmd:UnsupMMD",
    "oracle": "summarizers.baselines.oracle:Oracle",
}


def model_class(kind: str) -> Any:
    if kind not in MODELS:
        raise InputError(f"Unknown kind of model {kind!r}. Choose from: {', '.join(MODELS)}.")
    return resolve_name(MODELS[kind])


def baseline_class(name: str) -> Any:
    if name not in BASELINES:
        raise InputError(f"Unknown baseline {name!r}. Choose from: {', '.join(BASELINES)}.")
    return resolve_name(BASELINES[name])
