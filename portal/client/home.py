import os
from pathlib import Path


def home_path() -> Path:
    """Where this user's login and store are. The folder may not exist yet."""
    return Path(os.environ.get("TEAMLORE_HOME") or "~/.teamlore").expanduser().absolute()
