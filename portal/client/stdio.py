"""Serves JSON-RPC on standard input and output, for the bridge and the embedded server alike."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO
from weakref import WeakValueDictionary

from patterns import limits
from portal.client import jsonrpc
from portal.client.jsonrpc import Message


def claim_stdout() -> BinaryIO:
    """Keep standard output for JSON-RPC: whatever else is printed, by C code too, goes to standard error."""
    wire = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return wire


def serve(answer: Callable[[Message], Message], wire: BinaryIO, *, calls_at_once: int) -> None:
    """Answer each request, and return when the input has ended and the last answer is written."""
    writing = threading.Lock()
    waiting: WeakValueDictionary[str, Future[None]] = WeakValueDictionary()

    def write(message: Message) -> None:
        with writing, contextlib.suppress(BrokenPipeError):
            wire.write(jsonrpc.encode(message) + b"\n")
            wire.flush()

    def respond(request: Message) -> None:
        try:
            write(answer(request))
        except Exception as error:
            # An unanswered request would leave the agent waiting.
            write(jsonrpc.failure(request, f"Teamlore failed unexpectedly ({type(error).__name__})."))

    # Tool calls have threads of their own, so that a slow one holds up no ping or tool list.
    with ThreadPoolExecutor(calls_at_once) as calls, ThreadPoolExecutor(4) as others:
        for line in _lines(sys.stdin.buffer):
            try:
                message = jsonrpc.parse(line)
            except jsonrpc.Unreadable as unreadable:
                write(unreadable.answer)
                continue
            method, params = message.get("method"), message.get("params")
            if method == "notifications/cancelled" and isinstance(params, dict):
                if call := waiting.get(repr(params.get("requestId"))):
                    call.cancel()
            elif "id" not in message or method is None:
                # The server keeps no session, so notifications and responses have nothing to act on.
                continue
            elif method == "initialize":
                respond(message)
            else:
                threads = calls if method == "tools/call" else others
                waiting[repr(message["id"])] = threads.submit(respond, message)


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    # A line somewhat over the limit is read whole, so that its refusal can carry its id.
    longest = 4 * limits.REQUEST
    while line := stream.readline(longest):
        rest = line
        while len(rest) == longest and not rest.endswith(b"\n"):
            rest = stream.readline(longest)
        if line := line.strip():
            yield line
