"""Reads and replaces a file that belongs to another program, keeping all that makes it that file."""

import os
import secrets
import stat
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

BOM = "\ufeff"


class SetupError(Exception):
    """The message names the cause, and quotes nothing from a config file that could be a secret."""


class ConfigFile:
    """`text` has no BOM, and plain newlines unless the file mixes them. It is None for no file."""

    def __init__(self, path: Path, new_mode: int = 0o600) -> None:
        self.path, self.target, self.new_mode = path, path.resolve(), new_mode
        self.original = self._read()
        try:
            text = (self.original or b"").decode()
        except UnicodeDecodeError:
            raise SetupError(f"{path} is not UTF-8 text.") from None
        self._bom = BOM if text.startswith(BOM) else ""
        self._newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self.text = None if self.original is None else text.removeprefix(BOM).replace(self._newline, "\n")

    @property
    def content(self) -> bytes | None:
        return None if self.text is None else (self._bom + self.text.replace("\n", self._newline)).encode()

    @property
    def changed(self) -> bool:
        return self.content != self.original

    def draft(self, cleanup: ExitStack) -> Path | None:
        """Write the new content beside the file."""
        if self.original is not None and not os.access(self.target, os.W_OK):
            raise SetupError(f"{self.path} is read-only.")
        if (content := self.content) is None:
            return None
        self.target.parent.mkdir(parents=True, exist_ok=True)
        draft = self.target.with_name(f".{self.target.name}.{secrets.token_hex(4)}")
        cleanup.callback(draft.unlink, missing_ok=True)
        draft.touch(self.new_mode if self.original is None else 0o600, exist_ok=False)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if self.original is not None:
            draft.chmod(stat.S_IMODE(self.target.stat().st_mode))
        return draft

    def _read(self) -> bytes | None:
        try:
            return self.target.read_bytes()
        except FileNotFoundError:
            return None

    def check_untouched(self) -> None:
        # A running Claude Code rewrites its file all the time.
        if self._read() != self.original:
            raise SetupError(f"Another program has just changed {self.path}. Try again.")


def save(files: Sequence[ConfigFile]) -> None:
    """Every draft is written before any file is replaced, so that a full disk changes none."""
    with ExitStack() as cleanup:
        drafts = [(file, file.draft(cleanup)) for file in files if file.changed]
        for file, _ in drafts:
            file.check_untouched()
        for file, draft in drafts:
            if draft:
                draft.replace(file.target)
            else:
                file.target.unlink()
