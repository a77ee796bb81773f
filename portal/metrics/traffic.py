"""Counts and times requests and tool calls. Every label comes from a short, fixed list."""

import time
from contextlib import suppress
from functools import cache
from threading import Lock
from typing import Any

from django.conf import settings

DOORS = {
    **{name: name for name in ("mcp", "api", "admin", "static")},
    **dict.fromkeys(("healthz", "readyz", "metrics"), "probes"),
}
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Instruments:
    def __init__(self) -> None:
        # Late, since the library decides on import whether it counts for several processes.
        from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics

        disable_created_metrics()
        self.registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "teamlore", "registry": self.registry}
        self.requests = Counter("requests", "HTTP requests", ["door", "status"], **ours)
        self.request_time = Histogram("request_seconds", "Time to answer", ["door"], buckets=BUCKETS, **ours)
        self.calls = Counter("tool_calls", "MCP tool calls", ["tool", "outcome"], **ours)
        self.call_time = Histogram("tool_call_seconds", "Time in a tool", ["tool"], buckets=BUCKETS, **ours)


_made_once, _making = cache(Instruments), Lock()


def instruments() -> Instruments:
    with _making:
        return _made_once()


def count_request(path: str, status: int, began: float) -> None:
    if settings.METRICS_TOKEN:
        door = DOORS.get(path.lstrip("/").partition("/")[0], "pages")
        # The counts of several workers are in files, and a full disk must not fail the call.
        with suppress(OSError):
            instruments().requests.labels(door, status).inc()
            instruments().request_time.labels(door).observe(time.perf_counter() - began)


def count_tool_call(tool: str, outcome: str, began: float) -> None:
    if settings.METRICS_TOKEN:
        with suppress(OSError):
            instruments().calls.labels(tool, outcome).inc()
            instruments().call_time.labels(tool).observe(time.perf_counter() - began)
