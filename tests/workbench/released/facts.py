"""What stored files must still say in every later release."""

import csv
import json
import tempfile
from pathlib import Path

import summarizers
from tests.factories import sentences

COLUMNS = ["topic", "system", "annotator", "criterion", "value", "origin"]


def facts_of_database(sumloop):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "bundle")
        sumloop("export", "hushed", "--out", folder)
        with (folder / "judgments.csv").open(newline="") as file:
            judgments = [" ".join(row[name] for name in COLUMNS) for row in csv.DictReader(file)]
        lines = {path.name: path.read_text().splitlines() for path in folder.glob("*.jsonl")}
    return {
        "judgments": sorted(judgments),
        "summaries": sorted(json.loads(line)["text"] for line in lines["summaries.jsonl"]),
        "records": {name: len(records) for name, records in sorted(lines.items())},
    }


def facts_of_models(folder):
    source = " ".join(sentences("unseen", 12))
    topic = summarizers.Topic("unseen", (summarizers.Document("d", source),), budget=30)
    candidates = [" ".join(sentences("unseen", count)) for count in (1, 3)]
    return {
        "theta": summarizers.load(folder / "theta.json").score(topic, candidates),
        "supmmd": summarizers.load(folder / "supmmd.json").summarize(topic).text,
    }
