from dataclasses import fields
from typing import Any

from django.urls import reverse
from rest_framework import serializers

from annotations.formats import exporting
from annotations.formats.models import Transfer
from annotations.formats.options import DATE_ORDERS, DECIMAL_MARKS, ORIGINS, Options
from annotations.formats.readers.column_names import ROLES
from annotations.formats.readers.recognising import FORMATS


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text)


class TextsByName(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        value = super().to_internal_value(data)
        if not isinstance(value, dict) or not all(isinstance(each, str) for each in value.values()):
            raise serializers.ValidationError("Give a JSON object whose values are texts.")
        return value


class ImportSerializer(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField(default=False, help_text="Preview, and store nothing.")
    replace = serializers.BooleanField(
        default=False, help_text="Replace stored values that differ."
    )
    format = _text(f"One of {', '.join(FORMATS)}. Empty means recognised for each file.")
    encoding = _text("Empty means UTF-8, UTF-16 or Windows-1252, as detected.")
    study = _text("Empty means COLLECTION-imported.")
    origin = _text(f"{' or '.join(ORIGINS)}.")
    criterion = _text("Of a table that names none.")
    system = _text("Of a table that names none.")
    language = _text("Of new topics that name none.")
    budget = serializers.IntegerField(required=False, help_text="Of new topics that have none.")
    decimal = _text(f"{' or '.join(DECIMAL_MARKS)}, where a number is ambiguous.")
    dates = _text(f"{' or '.join(DATE_ORDERS)}, where a date is ambiguous.")
    columns = TextsByName(required=False, help_text=f"A role by column: {', '.join(ROLES)}.")
    scales = TextsByName(required=False, help_text='Scales to enforce: {"coherence": "1-7"}.')

    def options(self) -> Options:
        given = self.validated_data
        return Options(
            **{each.name: given[each.name] for each in fields(Options) if each.name in given}
        )


class UploadSerializer(ImportSerializer):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        help_text="Repeat it for several files. Zip a folder first.",
    )


class ExportSerializer(serializers.Serializer[Any]):
    format = serializers.CharField(
        default="bundle", help_text=f"One of {', '.join(exporting.FORMATS)}."
    )
    studies = serializers.ListField(child=serializers.CharField(), default=list)
    criteria = serializers.ListField(child=serializers.CharField(), default=list)
    since = serializers.DateField(default=None, allow_null=True)
    until = serializers.DateField(default=None, allow_null=True, help_text="That day included.")
    sources = serializers.BooleanField(default=True, help_text="False leaves the documents out.")
    include_model = serializers.BooleanField(default=False)
    include_surplus = serializers.BooleanField(default=False)


class TransferSerializer(serializers.ModelSerializer[Transfer]):
    download = serializers.SerializerMethodField(help_text="Where a finished export's zip is.")

    class Meta:
        model = Transfer
        fields = ["id", "name", "size", "job", "created_at", "download"]

    def get_download(self, transfer: Transfer) -> str | None:
        return reverse("api-download", args=[transfer.pk]) if transfer.file else None
