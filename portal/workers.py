"""The workers of one `serve`. They share the counts behind rate limits and metrics, and end with it."""

import atexit
import multiprocessing
import os
import shutil
import signal
import tempfile


def share_counts(workers: int) -> None:
    """Call it before Django loads. Workers are new processes, which learn of it from the environment."""
    names = ("TEAMLORE_WORKERS_FOLDER", "PROMETHEUS_MULTIPROC_DIR")
    for name in names:
        os.environ.pop(name, None)
    if workers > 1:
        folder = tempfile.mkdtemp(prefix="teamlore-workers-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        os.environ.update(dict.fromkeys(names, folder))


async def stop_if_orphaned() -> None:
    """Workers of a killed `serve` would run no jobs, and keep its port from the one that replaces it."""
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        signal.raise_signal(signal.SIGTERM)
