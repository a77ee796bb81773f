"""What the workers of one `serve` share: the counts behind the rate limits and the metrics."""

import atexit
import os
import shutil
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
