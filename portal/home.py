"""The folder that holds one installation's database, secret key and models."""

import os
import secrets
from pathlib import Path

from filelock import FileLock


def home_folder() -> Path:
    """Return the home folder, made private to this user if it is new."""
    home = Path(os.environ.get("TEAMLORE_HOME") or "~/.teamlore").expanduser().absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def private_file(path: Path) -> Path:
    """Create the file unreadable to others, since an existing home folder may be open to them."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def stored_secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not (path.exists() and path.read_text()):
        with FileLock(home / "secret_key.lock"):
            if not private_file(path).read_text():
                path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()
