"""When a pyramid changes, its scores are flagged until someone has them recomputed."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import takewhile

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotations.corpus.models import Collection, Topic
from annotations.pyramids.judging import counted, record_score
from annotations.pyramids.models import PeerAnnotation, Pin, Pyramid, PyramidVersion
from annotations.pyramids.versions import freeze, versions_by_id
from annotations.studies.models import Study
from summarizers.pyramid.units import UNMATCHED, Content, Match

IS_STALE = ~Q(version__weights_key=F("version__pyramid__weights_key"))


def stale(annotations: QuerySet[PeerAnnotation]) -> QuerySet[PeerAnnotation]:
    """Those scored on weights that their pyramid no longer has. A new label changes no score."""
    return annotations.filter(IS_STALE, is_lite=False)


def stale_notice(collection: Collection, studies: Sequence[Study] = ()) -> str:
    annotations = counted(collection, lite=False)
    if studies:
        annotations = annotations.filter(study__in=studies)
    sentences = []
    if count := stale(annotations).count():
        sentences.append(
            f"Pyramid scores that rest on an earlier version of their pyramid: {count}. Recompute "
            f"them on the Pyramids page, or with `sumloop pyramid recompute {collection.name}`."
        )
    ruling = annotations.filter(
        is_adjudication=True, study=OuterRef("study"), summary=OuterRef("summary")
    )
    deciding = annotations.filter(Q(is_adjudication=True) | ~Exists(ruling))
    if count := deciding.exclude(unchecked=[]).count():
        sentences.append(
            f"Pyramid scores that may be too low, since SCUs were added after the annotating: "
            f"{count}. Adjudicate those summaries to check the new SCUs."
        )
    return " ".join(sentences)


def recompute_collection(collection: Collection, topics: Sequence[Topic] = ()) -> int:
    """For the pyramids of these topics, or else for all that have stale scores."""
    pyramids = Pyramid.objects.filter(topic__collection=collection, role=Pyramid.Role.SHARED)
    if topics:
        return sum(map(recompute_scores, pyramids.filter(topic__in=topics)))
    behind = stale(PeerAnnotation.objects.all()).values("version__pyramid")
    return sum(map(recompute_scores, pyramids.filter(pk__in=behind)))


def is_behind(pyramid: Pyramid) -> bool:
    """Whether any score or study rests on weights that the pyramid no longer has."""
    annotations = PeerAnnotation.objects.filter(version__pyramid=pyramid)
    return stale(annotations).exists() or _movable_pins(pyramid).filter(IS_STALE).exists()


@transaction.atomic
def recompute_scores(pyramid: Pyramid) -> int:
    """Move the pyramid's studies and annotations to its present state; returns how many moved.

    Earlier matches and scores are kept as history. Lite scores use no weights, and stay.
    """
    version = freeze(pyramid)
    _movable_pins(pyramid).update(version=version)
    behind = list(
        PeerAnnotation.objects.filter(version__pyramid=pyramid, is_lite=False)
        .exclude(version=version)
        .select_related("study", "summary__system")
    )
    earlier = versions_by_id(each.version_id for each in behind)
    for annotation in behind:
        annotation.version = earlier[annotation.version_id]
        _move(annotation, version)
        annotation.save()
        record_score(annotation)
    return len(behind)


def carried(matches: Iterable[Match], pyramid: Content) -> list[Match]:
    """A match follows its SCU through merges, and is unmatched once the SCU is deleted."""
    heirs = pyramid.heirs()
    return [replace(match, scu=heirs.get(match.scu, UNMATCHED)) for match in matches]


def remember(annotation: PeerAnnotation, *, moved: bool = False) -> None:
    """Keep its matches, before a person replaces them or they are `moved` to another version."""
    annotation.history.append(
        {
            "version": annotation.version.number,
            "matches": annotation.match_records,
            "moved": moved,
            "until": timezone.now().isoformat(),
        }
    )


def _movable_pins(pyramid: Pyramid) -> QuerySet[Pin]:
    return Pin.objects.filter(version__pyramid=pyramid).exclude(study__kind=Study.Kind.LITE_PYRAMID)


def _move(annotation: PeerAnnotation, version: PyramidVersion) -> None:
    # Start from what the annotator did, so that undoing a merge or a deletion restores it.
    moves = list(takewhile(lambda entry: entry["moved"], reversed(annotation.history)))
    remember(annotation, moved=True)
    seen, matches = annotation.version, annotation.matches
    if moves:
        seen = version.pyramid.versions.get(number=moves[-1]["version"])
        matches = [Match.from_dict(each) for each in moves[-1]["matches"]]
    heirs = version.content.heirs()
    looked_for = {heirs.get(uid) for uid in seen.content.by_uid}
    annotation.unchecked = sorted(version.content.by_uid.keys() - looked_for)
    annotation.match_records = [asdict(each) for each in carried(matches, version.content)]
    annotation.version = version
