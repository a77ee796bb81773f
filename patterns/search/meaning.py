"""This process's embedding model. Everything works without it, and waits for it only if it is on disk."""

import logging
import textwrap
import threading
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings

from accounts.errors import Invalid
from patterns.modelfiles import ModelFiles
from patterns.text import Text

if TYPE_CHECKING:
    from patterns.search.encoder import Encoder, Vector

logger = logging.getLogger(__name__)

FILES = (("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"), ("tokenizer.json",))
PASSAGE = 1_000
MOST_PASSAGES = 6
RETRY_SECONDS = 60


class Meaning(NamedTuple):
    model: str
    vectors: list["Vector"]
    """One for each passage that the model can read."""


class Slot:
    def __init__(self, source: str) -> None:
        self.files = ModelFiles(source, FILES)
        self.loaded: Encoder | None = None
        self.retry_at = 0.0
        self._loading = threading.Lock()

    def load(self) -> "Encoder | None":
        with self._loading:
            if self.loaded is None and time.monotonic() >= self.retry_at and (paths := self.files.on_disk()):
                from patterns.search.encoder import Encoder

                try:
                    self.loaded, self.files.error = Encoder(Path(self.files.source).name, *paths), ""
                except Exception as error:
                    self.files.error = f"The model {self.files.source} does not load: {str(error)[:300]}"
                    self.retry_at = time.monotonic() + RETRY_SECONDS
                    logger.warning("%s", self.files.error)
        return self.loaded


@cache
def _slot(source: str) -> Slot:
    return Slot(source)


def encoder() -> "Encoder | None":
    return _slot(settings.EMBEDDING_MODEL).load() if settings.EMBEDDING_MODEL else None


def is_missing() -> bool:
    return bool(settings.EMBEDDING_MODEL) and _slot(settings.EMBEDDING_MODEL).loaded is None


def fetch_encoder() -> "Encoder | None":
    """Download the model if it is absent or corrupt. Returns None only if search by meaning is off."""
    if not settings.EMBEDDING_MODEL:
        return None
    slot = _slot(settings.EMBEDDING_MODEL)
    for again in (False, True):
        slot.files.fetch(again=again)
        slot.retry_at = 0.0
        if slot.load():
            return slot.loaded
    raise Invalid(slot.files.error)


def model_status() -> tuple[str, str]:
    """One of ready, downloading, unavailable and off, with a sentence for people."""
    if not settings.EMBEDDING_MODEL:
        return "off", "TEAMLORE_EMBEDDING_MODEL is none, so search goes by keywords alone."
    files = _slot(settings.EMBEDDING_MODEL).files
    if encoder():
        return "ready", f"Search goes by keywords and by meaning, with {files.source}."
    if files.fetching.locked():
        return "downloading", f"{files.source} is downloading. Until then, search goes by keywords alone."
    problem = files.error or f"The model {files.source} is not on disk."
    return "unavailable", f"Search goes by keywords alone. {problem} `teamlore jobs run` tries again."


def read_meaning(text: Text) -> Meaning | None:
    if (model := encoder()) is None:
        return None
    vectors = map(model.encode, passages(text))
    return Meaning(model.key, [vector for vector in vectors if vector is not None])


def passages(text: Text) -> list[str]:
    """A model reads about a paragraph, so a long pattern gets several vectors. Keywords cover the rest."""
    room = PASSAGE * MOST_PASSAGES
    gist = " ".join(filter(None, (text.title, text.content, text.why, text.impact)))
    parts = [textwrap.wrap(part[:room], PASSAGE, break_on_hyphens=False) for part in (gist, text.details)]
    return [*parts[0], *parts[1]][:MOST_PASSAGES]
