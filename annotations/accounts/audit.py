"""The trail of who excluded, deleted, exported or granted what."""

from typing import Any

from annotations.accounts.models import AuditEvent
from annotations.corpus.models import Collection


def record(
    action: str,
    collection: Collection | None,
    *,
    user: Any = None,
    subject: str = "",
    **details: Any,
) -> AuditEvent:
    """Call it in the transaction that does the deed. No user means the command line."""
    return AuditEvent.objects.create(
        action=action,
        collection=collection,
        collection_name=collection.name if collection else "",
        actor=user.get_username() if user else "",
        subject=subject,
        details=details,
    )
