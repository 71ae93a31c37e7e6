"""One open link for a recruiting platform: a participant's id in, a completion code out."""

import re
from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from annotations.accounts.secrets import hash_secret, new_secret
from annotations.studies import invites, leases, places
from annotations.studies.models import Assignment, Participant, Study
from annotations.studies.options import options_of
from summarizers.errors import InputError

Outcome = Participant.Outcome
PROLIFIC_PARAMETERS = (
    "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="
_OUTSIDE_ID = re.compile(r"[\w.@+-]{1,100}")
_CODE = re.compile(r"[A-Za-z0-9_-]{1,40}")


def make_open_link(study: Study, base: str | None = None) -> str:
    """Replaces any earlier one. The secret is in the fragment, which no server or log sees."""
    invites.require_work(study)
    secret = new_secret()
    study.open_link_hash = hash_secret(secret)
    study.save(update_fields=["open_link_hash"])
    return f"{invites.desk_address(study, base)}?{PROLIFIC_PARAMETERS}#join={secret}"


def withdraw_open_link(study: Study) -> None:
    study.open_link_hash = ""
    study.save(update_fields=["open_link_hash"])


def opens(study: Study, secret: str) -> bool:
    return constant_time_compare(study.open_link_hash, hash_secret(secret))


def set_codes(study: Study, codes: Mapping[str, str]) -> None:
    for outcome, code in codes.items():
        if outcome not in Outcome.values:
            raise InputError(f"Codes are for {', '.join(Outcome.values)}; not {outcome!r}.")
        if not _CODE.fullmatch(code):
            raise InputError(f"The code for {outcome} must be 1 to 40 letters and digits.")
    merged = {**study.codes, **codes}
    if len(set(merged.values())) < len(merged):
        raise InputError("Each outcome needs a code of its own.")
    study.codes = merged
    study.save(update_fields=["codes"])


@transaction.atomic
def join(study: Study, outside_id: str, session_id: str = "") -> str:
    """The token of a new or returning participant."""
    if not _OUTSIDE_ID.fullmatch(outside_id):
        raise InputError("That is not a participant id. Copy it from the recruiting platform.")
    places.lock_study(study)
    # Derived, so that a second device gets the same token without the first being locked out.
    digest = salted_hmac("open link", f"{study.pk}:{outside_id}", algorithm="sha256")
    token = f"sl_{digest.hexdigest()}"
    participant = study.participants.filter(annotator__outside_id=outside_id).first()
    if participant is None:
        participant = _enrol(study, outside_id)
    participant.token_hash = hash_secret(token)
    participant.session_id = session_id or participant.session_id
    if participant.outcome == Outcome.FULL and not participant.revoked_at:
        participant.outcome = "" if _admit(participant) else Outcome.FULL
    participant.save()
    return token


@transaction.atomic
def record_consent(participant: Participant, *, agreed: bool) -> None:
    places.lock_study(participant.study)
    places.lock_participant(participant)
    if participant.consented_at:
        return
    if agreed:
        participant.consented_at = timezone.now()
        # Someone with a personal link may think again; a platform has been sent its code.
        if participant.outcome == Outcome.NO_CONSENT and not participant.recruited:
            participant.outcome = ""
    elif not participant.outcome:
        participant.outcome = Outcome.NO_CONSENT
        places.release_unfinished(participant.study, participant)
    participant.save(update_fields=["consented_at", "outcome"])


def conclude(participant: Participant) -> None:
    """Give a recruited participant their outcome, now that they have been handed no more work."""
    if not participant.recruited or participant.outcome:
        return
    study = participant.study
    done = participant.assignments.filter(
        purpose=Assignment.Purpose.WORK, state=Assignment.State.DONE
    ).count()
    limit = leases.page_limit(participant)
    waiting = study.state == Study.State.PAUSED and (limit is None or done < limit)
    if not waiting:
        participant.outcome = Outcome.FINISHED if done else Outcome.FULL
        participant.save(update_fields=["outcome"])


def _enrol(study: Study, outside_id: str) -> Participant:
    """The same person keeps one pseudonym in all of a collection's studies."""
    annotator = study.collection.annotators.filter(outside_id=outside_id).first()
    if annotator is None:
        annotator = invites.new_annotator(study, outside_id)
        annotator.save()
    return study.participants.create(annotator=annotator, recruited=True, outcome=Outcome.FULL)


def _admit(participant: Participant) -> bool:
    """Reserve all the pages that the participant is to be paid for, or none."""
    study = participant.study
    if study.state != Study.State.OPEN or participant.excluded_at:
        return False
    with transaction.atomic():
        leases.introduce(participant)
        pages = options_of(study).paid_pages or 1
        admitted = all(leases.lease_page(participant) for _ in range(pages))
        transaction.set_rollback(not admitted)
    return admitted
