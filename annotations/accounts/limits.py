"""Rate limits. They count failures, so that many people behind one address can all work."""

import math
from datetime import timedelta

from django.conf import settings
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework.exceptions import Throttled
from rest_framework.request import Request

from annotations.accounts.models import AttemptCount

BAD_SECRETS_PER_MINUTE = 30


class TooManyAttempts(Throttled):
    wait: int
    default_detail = "Too many attempts."
    extra_detail_singular = "Try again in {wait} second."
    extra_detail_plural = "Try again in {wait} seconds."


def client_address(request: HttpRequest | Request) -> str:
    """Only what our own proxies appended to X-Forwarded-For can be believed."""
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if 0 < settings.SUMLOOP_PROXIES <= len(forwarded) and forwarded[-1]:
        return forwarded[-settings.SUMLOOP_PROXIES].strip()
    return request.META.get("REMOTE_ADDR", "")


def count_attempt(key: str, *, limit: int, seconds: int) -> None:
    """Count one attempt, or raise if there have been `limit` within `seconds` of the first."""
    now = timezone.now()
    counter = AttemptCount.objects.filter(key=_hashed(key), expires_at__gt=now).first()
    if counter is None:
        AttemptCount.objects.filter(expires_at__lte=now).delete()
        counter, _ = AttemptCount.objects.get_or_create(
            key=_hashed(key), defaults={"expires_at": now + timedelta(seconds=seconds)}
        )
    below_limit = AttemptCount.objects.filter(key=counter.key, count__lt=limit)
    if counter.count >= limit or not below_limit.update(count=F("count") + 1):
        raise TooManyAttempts(math.ceil((counter.expires_at - now).total_seconds()))


def forgive_attempt(key: str) -> None:
    AttemptCount.objects.filter(key=_hashed(key), count__gt=0).update(count=F("count") - 1)


def count_bad_secret(request: HttpRequest | Request) -> None:
    """Call it only for a wrong link or token: a right one always works."""
    count_attempt(f"secret {client_address(request)}", limit=BAD_SECRETS_PER_MINUTE, seconds=60)


def _hashed(key: str) -> str:
    # Keys hold addresses, and whatever was typed as a name: at times a password.
    return salted_hmac("attempts", key.encode(errors="replace"), algorithm="sha256").hexdigest()
