"""Times several servers in turn, so that whatever else the machine does slows them alike."""

import os
import platform
import random
import re
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A model's threads spin for a moment after a call, which must not be charged to the next server.
PAUSE_SECONDS = 0.05


@dataclass
class Timings:
    milliseconds: list[float] = field(default_factory=list)
    answers: list[Any] = field(default_factory=list)

    def since(self, start: float) -> None:
        self.milliseconds.append((time.perf_counter() - start) * 1000)

    @property
    def p50(self) -> float:
        return statistics.median(self.milliseconds)

    @property
    def p95(self) -> float:
        return statistics.quantiles(self.milliseconds, n=20, method="inclusive")[-1]


def in_turn(calls: Mapping[str, Callable[[Any], Any]], items: Iterable[Any]) -> dict[str, Timings]:
    """Give each item to every server, one call at a time, in an order that is drawn anew for each item."""
    chance, timings = random.Random(0), {name: Timings() for name in calls}
    for item in items:
        for name in chance.sample(list(calls), len(calls)):
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            answer = calls[name](item)
            timings[name].since(start)
            timings[name].answers.append(answer)
    return timings


def peak_megabytes(pid: int) -> float | None:
    """A running process's peak resident memory, which only Linux tells."""
    kibibytes = _from_proc(f"{pid}/status", "VmHWM")
    return int(kibibytes.split()[0]) * 1024 / 1e6 if kibibytes else None


def hardware() -> str:
    processor = _from_proc("cpuinfo", "model name") or platform.machine()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}; load average {os.getloadavg()[1]:.1f} over the last 5 minutes"
    )


def _from_proc(name: str, key: str) -> str:
    path = Path("/proc", name)
    found = path.exists() and re.search(rf"(?m)^{key}\s*:\s*(.+)", path.read_text())
    return found[1] if found else ""
