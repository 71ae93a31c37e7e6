import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotations", "0001_initial"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Preparation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200, unique=True)),
                ("arrays", models.BinaryField()),
                ("used_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Loop",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "criterion",
                    models.CharField(
                        default="responsiveness",
                        help_text="What people rate, and what the models should get better at.",
                        max_length=200,
                    ),
                ),
                (
                    "baseline",
                    models.CharField(
                        blank=True,
                        help_text="The baseline or stored system to beat. By default lexrank.",
                        max_length=100,
                    ),
                ),
                (
                    "raters",
                    models.PositiveIntegerField(
                        default=1, help_text="How many people rate each summary."
                    ),
                ),
                (
                    "teaching",
                    models.PositiveIntegerField(
                        default=40,
                        help_text="How many summaries each round has rated to teach the next model.",
                    ),
                ),
                (
                    "budget",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Words in a summary. By default each topic's own.",
                        null=True,
                    ),
                ),
                (
                    "automatic_until",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Up to this round, the next starts by itself when a study fills.",
                    ),
                ),
                (
                    "chosen_from",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Choose among these systems instead of extracting.",
                    ),
                ),
                (
                    "rerate",
                    models.BooleanField(
                        default=False,
                        help_text="Have the baseline and the last model rated again beside each new model. It costs more, and is worth it when every round has new annotators.",
                    ),
                ),
                (
                    "include_model",
                    models.BooleanField(
                        default=False, help_text="Learn from model-made values too."
                    ),
                ),
                (
                    "settings",
                    models.JSONField(blank=True, default=dict, help_text="θ's training settings."),
                ),
                ("seed", models.PositiveBigIntegerField(default=0)),
                (
                    "collection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="loop",
                        to="annotations.collection",
                    ),
                ),
                ("held_out", models.ManyToManyField(related_name="+", to="annotations.topic")),
            ],
        ),
        migrations.CreateModel(
            name="Measurement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("score", "Score"), ("evaluate", "Evaluate")], max_length=10
                    ),
                ),
                ("title", models.TextField()),
                ("version", models.PositiveSmallIntegerField(default=1)),
                ("result", models.JSONField()),
                ("rows", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="measurements",
                        to="annotations.collection",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("theta", "θ"),
                            ("supmmd", "SupMMD"),
                            ("sfour", "SFOUR"),
                            ("s3", "S3"),
                        ],
                        max_length=20,
                    ),
                ),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("seed", models.BigIntegerField(default=0)),
                ("record", models.JSONField()),
                ("notes", models.JSONField(blank=True, default=list)),
                ("pooled", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "collections",
                    models.ManyToManyField(
                        related_name="trained_models", to="annotations.collection"
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="Recipe",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(max_length=100)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("seed", models.BigIntegerField(default=0)),
                ("chosen_from", models.JSONField(blank=True, default=list)),
                ("choices", models.JSONField(blank=True, default=dict)),
                ("for_teaching", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "system",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recipe",
                        to="annotations.system",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="recipes",
                        to="learning.trainedmodel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lineage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("evidence", models.BinaryField()),
                ("topic_count", models.PositiveIntegerField()),
                ("judgment_count", models.PositiveIntegerField()),
                ("comparison_count", models.PositiveIntegerField()),
                (
                    "model",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lineage",
                        to="learning.trainedmodel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("trained", models.BooleanField(default=False)),
                ("opened_at", models.DateTimeField(null=True)),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotations.system",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "loop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rounds",
                        to="learning.loop",
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="round",
                        to="annotations.study",
                    ),
                ),
                (
                    "system",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotations.system",
                    ),
                ),
                ("teaching", models.ManyToManyField(related_name="+", to="annotations.summary")),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="rounds",
                        to="learning.trainedmodel",
                    ),
                ),
                (
                    "supmmd",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="learning.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [
                    models.UniqueConstraint(fields=("loop", "number"), name="unique_round")
                ],
            },
        ),
    ]
