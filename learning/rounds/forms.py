from typing import Any

from django import forms
from natsort import natsorted

from annotations.corpus.models import Collection
from annotations.judgments.ready_made import READY_MADE
from learning.fields import SettingsField, offer, tick_list
from learning.rounds.models import Loop
from learning.rounds.setup import CHOICES, DEFAULT_BASELINE, FIXED
from summarizers.registry import BASELINES


class LoopForm(forms.ModelForm):
    criterion = forms.ChoiceField(help_text=Loop._meta.get_field("criterion").help_text)
    baseline = forms.ChoiceField(help_text="The baseline or stored system to beat.")
    held_out = forms.IntegerField(
        required=False,
        label="Held-out topics",
        help_text="How many measure progress and are never trained on. By default three in ten.",
    )
    chosen_from = tick_list(
        "Choose among these systems instead of extracting",
        "Each round's model then picks the best of their summaries for each topic.",
    )
    settings = SettingsField("semantic=true")

    class Meta:
        model = Loop
        fields = [name for name in CHOICES if name != "held_out"]
        labels = {
            "teaching": "Summaries to rate for teaching",
            "automatic_until": "Go on by itself up to round",
            "rerate": "Rate earlier systems again",
            "include_model": "Use model-made values",
        }

    def __init__(self, data: Any, collection: Collection) -> None:
        loop = Loop.objects.filter(collection=collection).first()
        super().__init__(data, instance=loop or Loop(baseline=DEFAULT_BASELINE))
        self.initial["settings"] = "\n".join(f"{k}={v}" for k, v in self.instance.settings.items())
        self.initial["held_out"] = loop and loop.held_out.count()
        known = collection.criteria.values_list("name", flat=True)
        offer(self, "criterion", dict.fromkeys([*READY_MADE, *known]))
        stored = collection.systems.filter(is_human=False).values_list("name", flat=True)
        offer(self, "chosen_from", natsorted(stored))
        baselines = [name for name in BASELINES if name != "oracle"]
        offer(self, "baseline", dict.fromkeys([*baselines, *natsorted(stored)]))
        if not loop and collection.topics.filter(budget=None).exists():
            self.initial["budget"] = 100
        self.begun = loop is not None and loop.has_begun
        if self.begun:
            self.fields = {name: each for name, each in self.fields.items() if name not in FIXED}
