"""Where the research corpora are. They may not be passed on, so they live outside the project."""

import os
from pathlib import Path

DATA = Path(os.environ.get("SUMLOOP_DATA", Path(__file__).parents[2] / "shared" / "data"))


def corpus(name: str) -> Path:
    if not (DATA / name).exists():
        raise SystemExit(f"{DATA / name} is missing. Set SUMLOOP_DATA to the corpora's folder.")
    return DATA / name
