"""Whether cost is linear up to each limit, and a refusal quick past it: python -m benchmarks.limits."""

import argparse
import gc
import multiprocessing
import os
import resource
import sys

from benchmarks.limits_texts import KINDS
from benchmarks.scratch import scratch_product
from benchmarks.timing import hardware, peak_megabytes

MOST_MEMORY = 2 * 2**30
MOST_CPU_SECONDS = 300
# Ten times the text costs 10 times as much if cost is linear, and 100 times if it is quadratic.
MOST_GROWTH = 20
# A refusal, as a share of what writing the largest ordinary document costs.
MOST_FOR_A_REFUSAL = 0.25


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", default="", help="A server's URL. The default is SQLite.")
    parser.add_argument("--models", action="store_true", help="Run the models too. Their cost hides growth.")
    given = parser.parse_args()
    if not given.models:
        os.environ["TEAMLORE_EMBEDDING_MODEL"] = os.environ["TEAMLORE_CONFLICT_MODEL"] = "none"
    child = multiprocessing.get_context("spawn").Process(target=_capped, args=(given.postgres,))
    child.start()
    child.join()
    if (child.exitcode or 0) < 0:
        print(f"Signal {-(child.exitcode or 0)} ended the trials, as the cap on CPU time does.")
    return int(child.exitcode != 0)


def _capped(postgres: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    with scratch_product(postgres):
        from django.db import connections

        faults = _measure()
        connections.close_all()
    print(f"\nPeak memory {peak_megabytes(os.getpid()) or 0:.0f} MB. {hardware()}")
    sys.exit("\n".join(faults) or None)


def _measure() -> list[str]:
    from benchmarks.limits_trials import costs, refusal_costs

    # The first calls import modules and compile expressions and templates.
    for kind in KINDS:
        costs(kind, 0.01)
    gc.freeze()
    faults: list[str] = []
    ordinary: dict[str, float] = {}
    print(f"{'CPU ms':45} {'a tenth':>8} {'limit':>8} {'growth':>7} {'to ordinary':>12}")
    for kind in KINDS:
        tenth, whole = costs(kind, 0.1), costs(kind, 1)
        ordinary = ordinary or whole
        for name, cost in whole.items():
            growth, label = cost / tenth[name], f"{kind}: {name}"
            ratios = f"{growth:6.1f}x {cost / ordinary[name]:11.1f}x"
            print(f"{label:45} {tenth[name] * 1000:8.0f} {cost * 1000:8.0f} {ratios}", flush=True)
            faults += [f"{label} grew {growth:.0f} times."] * (growth > MOST_GROWTH)
    print(f"\n{'Refusals, CPU ms of the dearest kind':45} {'one past':>8} {'10 times':>8}")
    refusals = [refusal_costs(kind) for kind in KINDS]
    for name in refusals[0]:
        past, far = (max(each[name][at] for each in refusals) for at in (0, 1))
        share = max(past, far) / ordinary["write a document"]
        print(f"{name:45} {past * 1000:8.0f} {far * 1000:8.0f} {share:6.2f}x writing the largest document")
        faults += [f"Refusing {name} is slow."] * (share > MOST_FOR_A_REFUSAL)
    return faults


if __name__ == "__main__":
    sys.exit(main())
