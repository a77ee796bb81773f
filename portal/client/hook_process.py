"""Runs a hook so that nothing can hold the agent up: it exits 0 in time, and silently if anything fails."""

import contextlib
import json
import os
import threading
import time
from typing import Any, NoReturn

# Leaves room within two seconds for the interpreter's start.
SECONDS = 1.7
MOST_INPUT = 8 * 1024 * 1024


def run() -> NoReturn:
    deadline = time.time() + SECONDS
    answers: list[dict[str, Any]] = []

    def work() -> None:
        with contextlib.suppress(BaseException):
            from portal.client.hook_answers import answer

            answers.append(answer(_read_event(), deadline))

    try:
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(SECONDS)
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
