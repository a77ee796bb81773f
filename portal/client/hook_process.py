"""Runs a hook so that nothing can hold the agent up: it exits 0 in time, and silently if anything fails."""

import contextlib
import json
import os
import threading
import time
from typing import Any, NoReturn

# Leaves room within two seconds for the interpreter's start.
SECONDS = 1.7
# The local store has to load Django, which is slow on a busy machine. Clients are told to wait 10 seconds.
LOCAL_SECONDS = 8.0
MOST_INPUT = 8 * 1024 * 1024


class Deadline:
    """By the wall clock, which a second process shares."""

    def __init__(self) -> None:
        self._began = time.time()
        self.at = self.aim = self._began + SECONDS

    @property
    def left(self) -> float:
        return self.at - time.time()

    def wait_for_local_store(self) -> None:
        self.at = self._began + LOCAL_SECONDS


def run() -> NoReturn:
    deadline = Deadline()
    answers: list[dict[str, Any]] = []

    def work() -> None:
        with contextlib.suppress(BaseException):
            from portal.client.hook_answers import answer

            answers.append(answer(_read_event(), deadline))

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        while worker.is_alive() and deadline.left > 0:
            worker.join(deadline.left)
        if answers and answers[0]:
            os.write(1, json.dumps(answers[0]).encode() + b"\n")
    finally:
        # An orderly exit would wait for whatever the worker is stuck in.
        os._exit(0)


def _read_event() -> Any:
    """Read until the object is whole, since a client may leave the pipe open."""
    content = b""
    while len(content) < MOST_INPUT and (chunk := os.read(0, 1 << 20)):
        content += chunk
        if chunk.rstrip().endswith(b"}"):
            with contextlib.suppress(ValueError):
                return json.loads(content)
    return {}
