"""Reporting an unexpected failure without quoting anyone's text."""

import logging
import traceback

from django.db import OperationalError

logger = logging.getLogger(__name__)


def log_failure(action: str, error: Exception) -> None:
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s failed: %s\n%s", action, cause_of(error), frames)


def cause_of(error: Exception) -> str:
    # An operational error speaks of disks, locks and connections. Any other message may quote a pattern.
    if isinstance(error, OperationalError):
        return f"database error ({str(error).partition('\n')[0]})"
    return f"unexpected {type(error).__name__}"
