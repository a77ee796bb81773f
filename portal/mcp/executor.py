"""Database work outside Django's request cycle, whose signals would otherwise release connections."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from django.conf import settings
from django.db import close_old_connections


def with_connection[T](work: Callable[..., T], *arguments: Any) -> T:
    """Run the work here, on a healthy connection that goes back to the pool afterwards."""
    close_old_connections()
    try:
        return work(*arguments)
    finally:
        close_old_connections()


async def in_database_thread[T](work: Callable[..., T], *arguments: Any) -> T:
    """Run the work on one of a fixed number of threads, so that a burst cannot drain the pool."""
    return await asyncio.wrap_future(_threads().submit(with_connection, work, *arguments))


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(settings.DATABASE_THREADS, thread_name_prefix="database")
