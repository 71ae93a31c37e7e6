from typing import Any

from django import forms

from annotations.corpus.models import Collection
from learning.fields import SettingsField, offer, systems_to_offer, tick_list
from learning.rounds.models import Loop
from learning.rounds.setup import CHOICES, DEFAULT_BASELINE, FIXED, rateable_criteria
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
    settings = SettingsField("semantic=true", label="θ's training settings")

    class Meta:
        model = Loop
        fields = [name for name in CHOICES if name != "held_out"]
        labels = {
            "teaching": "Summaries to rate for teaching",
            "automatic_until": "Go on by itself up to round",
            "rerate": "Rate earlier systems again",
            "include_model": "Learn from model-made values too",
        }
        help_texts = {
            "automatic_until": "The next round then starts when a study fills. 0 waits for you.",
            "include_model": "Such as a language model's ratings.",
        }

    def __init__(self, data: Any, collection: Collection) -> None:
        loop = Loop.objects.filter(collection=collection).first()
        super().__init__(data, instance=loop or Loop(baseline=DEFAULT_BASELINE))
        self.initial["settings"] = "\n".join(f"{k}={v}" for k, v in self.instance.settings.items())
        self.initial["held_out"] = loop and loop.held_out.count()
        offer(self, "criterion", rateable_criteria(collection))
        stored = systems_to_offer(collection)
        offer(self, "chosen_from", stored)
        baselines = [name for name in BASELINES if name != "oracle"]
        offer(self, "baseline", dict.fromkeys([*baselines, *stored]))
        if not loop and collection.topics.filter(budget=None).exists():
            self.initial["budget"] = 100
        self.begun = loop is not None and loop.has_begun
        if self.begun:
            self.fields = {name: each for name, each in self.fields.items() if name not in FIXED}
