from contextlib import closing

import pytest
from django.db import connection, connections

from annotations.judgments.models import Judgment
from tests.annotations.studies.working import Rater, make_study, rating
from tests.factories import make_collection

LOCK_AND_SHORT_WAIT = {
    "sqlite": ("BEGIN IMMEDIATE", "PRAGMA busy_timeout = 10"),
    "postgresql": (f"BEGIN; LOCK TABLE {Judgment._meta.db_table}", "SET lock_timeout = 10"),
}


@pytest.mark.django_db(transaction=True)
def test_a_save_that_is_locked_out_for_too_long_is_told_to_try_again():
    rater = Rater(make_study(make_collection()))
    rater.client.raise_request_exception = False
    page = rater.next()
    lock, short_wait = LOCK_AND_SHORT_WAIT[connection.vendor]
    # Closing them frees the lock and forgets the short wait.
    with closing(connections.create_connection("default")) as importer, closing(connection):
        importer.cursor().execute(lock)
        connection.cursor().execute(short_wait)
        reply = rater.put(page, rating(page, 4))
    assert (reply.status_code, reply["Retry-After"]) == (503, "5")
    assert rater.put(page, rating(page, 4)).status_code == 200
    assert Judgment.objects.get().value == 4
