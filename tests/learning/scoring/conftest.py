import json
from io import StringIO

import pytest
from django.core.management import call_command

from annotations.judgments.models import Judgment, Origin
from tests.factories import make_judgments


@pytest.fixture
def study(collection):
    return make_judgments(collection)


@pytest.fixture
def judge(collection, study):
    """A language model's scores of `quality`, which copy annotator a1's responsiveness."""
    make_judgments(collection, "quality", ["some-model"], study="machine")
    for copy in Judgment.objects.filter(criterion__name="quality"):
        copied = study.judgments.get(summary=copy.summary, annotator__name="a1")
        copy.value, copy.origin = copied.value, Origin.MODEL
        copy.save()


@pytest.fixture
def sumloop(collection):
    """Run a command with --json, and keep what it said on stderr in `.said`."""

    def run(line):
        out, err = StringIO(), StringIO()
        call_command(*line.split(), "--json", stdout=out, stderr=err)
        run.said = err.getvalue()
        return json.loads(out.getvalue())

    return run
