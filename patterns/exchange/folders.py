"""Walking a folder that someone else made."""

from collections.abc import Callable, Iterator
from pathlib import Path

from accounts.errors import Invalid
from patterns.exchange.records import Refused

# Room for the longest document in UTF-32.
LARGEST_FILE = 4 * 2**20


def walk(root: Path, enter: Callable[[Path], bool] = lambda _: True) -> Iterator[Path | Refused]:
    """Everything under the root but the folders that were entered. No link is followed."""
    waiting = sorted(root.iterdir(), reverse=True)
    while waiting:
        path = waiting.pop()
        try:
            if path.is_symlink() or not path.is_dir() or not enter(path):
                yield path
            else:
                waiting += sorted(path.iterdir(), reverse=True)
        except OSError as error:
            yield Refused(path.relative_to(root).as_posix(), f"it cannot be read: {error.strerror}.")


def read_file(path: Path, limit: int = LARGEST_FILE) -> bytes:
    try:
        if not path.is_file():
            raise Invalid("it is not an ordinary file.")
        if path.stat().st_size > limit:
            raise Invalid(f"it is over the limit of {limit // 1024:,} KB for such a file.")
        return path.read_bytes()
    except OSError as error:
        raise Invalid(f"it cannot be read: {error.strerror}.") from None
