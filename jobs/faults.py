"""Plain words for a machine that is failing, shared by jobs, commands and pages."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

DISK_FULL = "The disk is full, so this was not saved. Free some space and try again."
_POSTGRES_DISK_FULL = "53100"


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL
        ):
            return True
        error = error.__cause__ or error.__context__
    return False


def describe_fault(error: BaseException) -> str | None:
    """None for an error that is not the disk's or the database's doing."""
    if is_disk_full(error):
        return DISK_FULL
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    cause = str(error).partition("\n")[0]
    # SQLite says no more than this when a quota stops a write, or its index file cannot grow.
    hint = " The disk may be full." if cause == "disk I/O error" else ""
    return f"The database cannot be used just now ({cause}).{hint}"
