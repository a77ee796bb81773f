"""One line for each failure that the operator can put right. Any other is a bug, and keeps its traceback."""

from accounts.errors import Refusal
from portal.client.errors import PortalError


def explain(error: Exception) -> str:
    if isinstance(error, Refusal | PortalError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."

    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError, InterfaceError

    from accounts.failures import cause_of, outage

    if isinstance(error, ImproperlyConfigured):
        return str(error)
    if isinstance(error, DatabaseError | InterfaceError):
        # Later lines may quote a row.
        cause = cause_of(error) if outage(error) else str(error).partition("\n")[0]
        return f"Cannot use the database: {cause}"
    return outage(error)
