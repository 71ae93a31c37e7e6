import json

import pytest

from annotations.formats.importing import import_path
from annotations.formats.options import Options
from annotations.judgments.models import Judgment
from summarizers.errors import InputError


def judgments(collection="c"):
    rows = Judgment.objects.filter(study__collection__name=collection).values_list(
        "summary__topic__name",
        "summary__system__name",
        "annotator__name",
        "criterion__name",
        "value",
    )
    return sorted(rows)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def write(tmp_path_factory):
    """Writes files into a fresh folder. Gives the only file, or else the folder."""

    def write_files(files):
        folder = tmp_path_factory.mktemp("files")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name if len(files) == 1 else folder

    return write_files


@pytest.fixture
def load(db, write):
    def load_files(content, name="ratings.csv", *, into="c", dry_run=False, **options):
        path = write(content if isinstance(content, dict) else {name: content})
        return import_path(path, into, Options(**options), dry_run=dry_run)

    return load_files


@pytest.fixture
def refusal(load):
    def message(*arguments, **options):
        with pytest.raises(InputError) as caught:
            load(*arguments, **options)
        return str(caught.value)

    return message
