"""Fetches and loads the embedding model behind a process that is already answering."""

import atexit
import logging
import threading

from django.db import connection

from accounts.actors import Actor
from accounts.errors import Refusal
from accounts.failures import log_failure
from accounts.models import Team
from patterns.search.meaning import encoder, fetch_encoder
from patterns.services.embedding import embed_in_batches, unembedded

logger = logging.getLogger(__name__)


def warm_in_background() -> None:
    stopping, working = threading.Event(), threading.Lock()

    def stop() -> None:
        # A download may be dropped, but a thread that is inside the model would crash the exit.
        stopping.set()
        working.acquire(timeout=30)

    atexit.register(stop)
    threading.Thread(target=_warm, args=(stopping, working), name="warming", daemon=True).start()


def _warm(stopping: threading.Event, working: threading.Lock) -> None:
    try:
        with working:
            ready = encoder()
        if ready or fetch_encoder():
            with working:
                _embed_missing(stopping)
    except Refusal as refusal:
        logger.warning("%s Search goes by keywords alone.", refusal)
    except Exception as error:
        if not stopping.is_set():
            log_failure("Embedding", error)
    finally:
        connection.close()


def _embed_missing(stopping: threading.Event) -> None:
    for operator in map(Actor.operator, Team.objects.all()):
        for _ in embed_in_batches(operator, unembedded(operator)):
            if stopping.is_set():
                return
