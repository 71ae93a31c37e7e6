"""Running commands in this process, with settings that keep θ quick."""

import io
import json

from django.core.management import call_command

QUICK = {"sampling_generations": "1", "generations": "8", "population": "12", "validate": "false"}
QUICK_FLAGS = [flag for key, value in QUICK.items() for flag in ("--set", f"{key}={value}")]


def sumloop(*words):
    out = io.StringIO()
    call_command(*map(str, words), stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue()) if "--json" in words else out.getvalue()


def train(name, *words, collection="news"):
    return sumloop(
        "train", "theta", "--collection", collection, "--name", name, *QUICK_FLAGS, *words
    )
