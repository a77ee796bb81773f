import os
import tempfile
from collections.abc import Iterable
from pathlib import Path


def write_private(path: Path, pieces: Iterable[str], *, durable: bool = True) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    descriptor, draft = tempfile.mkstemp(prefix=".teamlore-", dir=path.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
            if durable:
                file.flush()
                os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
