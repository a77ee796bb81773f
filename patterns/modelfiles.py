"""Finds a model's files, in a folder or in the Hugging Face cache, and downloads them into that cache."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from accounts.errors import Invalid


@dataclass
class ModelFiles:
    source: str
    """A hub name or a folder."""
    wanted: Sequence[Sequence[str]]
    """For each file, the names that it may have, best first."""
    error: str = ""
    fetching: threading.Lock = field(default_factory=threading.Lock)

    @property
    def folder(self) -> Path | None:
        return Path(self.source) if Path(self.source).is_absolute() else None

    def on_disk(self) -> list[Path] | None:
        """The files, if all of them are here. Never touches the network."""
        found = [next(filter(None, map(self._local, names)), None) for names in self.wanted]
        return [path for path in found if path] if all(found) else None

    def fetch(self, *, again: bool = False) -> list[Path]:
        """Download what is missing, with a progress bar. `again` replaces files that proved corrupt."""
        with self.fetching:
            try:
                if self.folder is None and (again or not self.on_disk()):
                    for names in self.wanted:
                        self._download(names, again)
            except Exception as error:
                self.error = f"The model {self.source} could not be downloaded: {_first_line(error)}"
                raise Invalid(self.error) from None
        if not (paths := self.on_disk()):
            needs = "; ".join(" or ".join(names) for names in self.wanted)
            self.error = f"The model {self.source} lacks one of these files: {needs}."
            raise Invalid(self.error)
        self.error = ""
        return paths

    def _local(self, name: str) -> Path | None:
        if self.folder:
            return self.folder / name if (self.folder / name).is_file() else None
        from huggingface_hub import try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(self.source, name)
        except ValueError:
            return None
        return Path(cached) if isinstance(cached, str) else None

    def _download(self, names: Sequence[str], again: bool) -> None:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import RemoteEntryNotFoundError

        for name in names:
            try:
                hf_hub_download(self.source, name, force_download=again)
                return
            except RemoteEntryNotFoundError:
                continue


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
