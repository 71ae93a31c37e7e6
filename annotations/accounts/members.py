"""Who works on a collection. Owners choose members, delete things and erase annotators."""

from typing import Any

from django.db import transaction

from annotations.accounts.audit import record
from annotations.corpus.models import Collection, Membership
from summarizers.errors import InputError


@transaction.atomic
def set_member(collection: Collection, account: Any, role: str, *, user: Any = None) -> Membership:
    """Add a member, or change their role."""
    if role not in Membership.Role.values:
        raise InputError(f"A role is owner or researcher, not {role!r}.")
    if role != Membership.Role.OWNER:
        _keep_an_owner(collection, account)
    member = collection.memberships.filter(user=account, role=role).first()
    if member is None:
        member, _ = collection.memberships.update_or_create(user=account, defaults={"role": role})
        record("grant", collection, user=user, subject=f"{account} as {role}")
    return member


@transaction.atomic
def remove_member(collection: Collection, account: Any, *, user: Any = None) -> None:
    _keep_an_owner(collection, account)
    removed, _ = collection.memberships.filter(user=account).delete()
    if not removed:
        raise InputError(f"{account} is not a member of {collection}.")
    record("remove", collection, user=user, subject=f"member {account}")


def _keep_an_owner(collection: Collection, leaving: Any) -> None:
    owners = collection.memberships.select_for_update().filter(role=Membership.Role.OWNER)
    if [owner.user_id for owner in owners] == [leaving.pk]:
        raise InputError(f"{leaving} is the only owner of {collection}. Add another owner first.")
