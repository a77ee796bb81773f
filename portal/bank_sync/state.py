"""What each file held, here and in the portal, when the two last agreed."""

import json
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from patterns.document_names import document_key
from portal.bank_sync.folder import replace_file


class Base(NamedTuple):
    version: int
    theirs: str
    ours: str
    """A digest, as is `theirs`. They differ where the portal has redacted a secret."""


class State:
    def __init__(self, folder: Path, *identity: str) -> None:
        self.file = folder / f"bank-{digest(json.dumps(identity).encode())[:16]}.json"
        try:
            self.bases = {key: Base(*base) for key, base in json.loads(self.file.read_bytes()).items()}
        except (FileNotFoundError, ValueError):
            self.bases = {}

    def get(self, path: str) -> Base | None:
        return self.bases.get(document_key(path))

    def set(self, path: str, base: Base | None) -> None:
        if base == self.get(path):
            return
        if base:
            self.bases[document_key(path)] = base
        else:
            del self.bases[document_key(path)]
        replace_file(self.file, json.dumps(self.bases).encode())


def digest(content: bytes | None) -> str:
    """Empty for no file, as the portal's is for a deletion."""
    return "" if content is None else sha256(content).hexdigest()
