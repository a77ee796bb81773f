"""Writes notes into a folder that may also hold someone's own."""

import hashlib
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from accounts.errors import Invalid
from patterns.document_names import RESERVED, document_key
from patterns.files import replace_file

MANIFEST = ".teamlore-export.json"
DIGESTS = TypeAdapter(dict[str, str])
# Four bytes each at most, which leaves room for an id within a file name's 255.
NAME_CHARACTERS = 56


def plain_words(text: str, also: str = "") -> str:
    """Nothing that means something to a file system, to Markdown or in a wiki link."""
    kept = (
        sign if unicodedata.category(sign)[0] in "LMN" or sign in f"-_{also}" else " "
        for sign in unicodedata.normalize("NFC", text)
    )
    return " ".join("".join(kept).split())


class Names:
    """Hands out file names that differ on every file system."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def unique(self, text: str, suffix: str = "") -> str:
        base = f"{plain_words(text)[:NAME_CHARACTERS].strip() or 'Untitled'} {suffix}".strip()
        name, numbers = base, count(2)
        while (key := document_key(name)) in self._taken or RESERVED.fullmatch(key):
            name = f"{base} {next(numbers)}"
        self._taken.add(key)
        return name


def write_vault(folder: Path, notes: Mapping[str, str]) -> list[str]:
    """Return the paths that were left alone, because someone else has written or changed them."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = folder.resolve()
    ours, left = _manifest(folder), []
    # Stale notes go first: on macOS a new name may be an old one in another case.
    for name in sorted(ours.keys() - notes.keys()):
        if (found := _digest_at(folder, name)) == ours[name]:
            _remove(folder, folder / name)
        elif found is not None:
            left.append(name)
    ours = {name: digest for name, digest in ours.items() if name in notes or name in left}
    try:
        for name, text in notes.items():
            digest, found = _digest(text.encode()), _digest_at(folder, name)
            if found not in (None, digest, ours.get(name)):
                left.append(name)
                continue
            if found != digest:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                replace_file(folder / name, [text], private=True, durable=False)
            ours[name] = digest
    finally:
        replace_file(folder / MANIFEST, DIGESTS.dump_json(ours, indent=1), private=True)
    return left


def _manifest(folder: Path) -> dict[str, str]:
    try:
        return DIGESTS.validate_json((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise Invalid(f"{folder / MANIFEST} is damaged. Delete it, or choose another folder.") from None


def _digest_at(folder: Path, name: str) -> str | None:
    """None if nothing is there. What is no plain file inside the folder matches no digest."""
    path = folder / name
    if path.resolve() != path or not path.is_relative_to(folder):
        return "elsewhere"
    if not path.exists():
        return None
    return _digest(path.read_bytes()) if path.is_file() else "no file"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _remove(folder: Path, path: Path) -> None:
    path.unlink()
    with suppress(OSError):
        while (path := path.parent) != folder:
            path.rmdir()
