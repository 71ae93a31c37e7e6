"""Plain lists of SCUs, which serve a lite pyramid where nobody has built a full one."""

from collections.abc import Iterable

from django.db import transaction

from annotations.corpus.models import Topic
from annotations.pyramids.changes import Change, Changed, apply_change, check_room
from annotations.pyramids.editing import Editor, ensure_pyramid, locked, store_edit
from annotations.pyramids.models import Pyramid
from summarizers.pyramid.units import Content


def tidy(label: str) -> str:
    return " ".join(label.replace("\0", " ").split())


@transaction.atomic
def extend_list(topic: Topic, labels: Iterable[str], author: str) -> tuple[Pyramid, int]:
    """Add the statements that the topic's list lacks; returns it, and how many those were."""
    pyramid = locked(ensure_pyramid(topic, Content(), role=Pyramid.Role.LIST))
    known = {"", *(scu.label for scu in pyramid.content.scus)}
    fresh = [label for label in dict.fromkeys(map(tidy, labels)) if label not in known]
    check_room(len(pyramid.content.scus) + len(fresh))
    changed: Changed = {}
    for uid, label in enumerate(fresh, start=pyramid.last_uid + 1):
        changed |= apply_change(pyramid.content, Change("create", label=label), uid)
    if changed:
        store_edit(pyramid, "create", changed, Editor(author))
    return pyramid, len(fresh)
