"""One line for each failure that the operator can put right. Any other is a bug, and keeps its traceback."""

from accounts.errors import Refusal


def explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."

    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    if isinstance(error, ImproperlyConfigured):
        return str(error)
    if isinstance(error, DatabaseError):
        # Later lines may quote a row.
        return f"Cannot use the database: {str(error).partition('\n')[0]}"
    return ""
