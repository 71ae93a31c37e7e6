from collections.abc import Iterable, Sequence

from annotations.corpus.models import Collection, Summary
from annotations.statistics.document import Block, Heading, blocks, markdown
from annotations.statistics.report import Report
from annotations.statistics.scope import Scope
from annotations.studies.models import Study


def datasheet(
    collection: Collection,
    studies: Sequence[Study] = (),
    criteria: Sequence[str] = (),
    *,
    include_model: bool = False,
    remarks: Iterable[str] = (),
) -> str:
    """An export's description in Markdown: the same facts as the report for a paper."""
    scope = Scope(studies=tuple(study.name for study in studies), include_model=include_model)
    report = Report(collection, scope, pseudonyms=True)
    report.judged = [name for name in report.judged if not criteria or name in criteria]
    opening: list[Block] = [
        Heading(f"Datasheet for {collection.name}", 1),
        collection.description,
        _contents(collection),
        *remarks,
    ]
    everything = [*opening, *blocks(report, in_full=False)]
    return "\n\n".join(markdown(block) for block in everything if block) + "\n"


def _contents(collection: Collection) -> str:
    languages = sorted(set(collection.topics.values_list("language", flat=True)))
    texts = Summary.objects.filter(topic__collection=collection, text__isnull=False)
    return (
        f"Topics in the collection: {collection.topics.count():,}. Languages: "
        f"{', '.join(languages) or 'none'}. Summaries and references with a stored text: "
        f"{texts.count():,}. Annotators appear under pseudonyms."
    )
