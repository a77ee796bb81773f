"""The sets that the benchmarks share."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.make_lint_set import PINS

FOLDER = Path(__file__).parent
GENERATED = FOLDER / "generated"


def read(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def labelled(name: str) -> list[dict[str, Any]]:
    """One of the model-written, model-labelled sets in data/."""
    return read(FOLDER / "data" / f"{name}.jsonl")


def lint_set(part: str) -> list[dict[str, Any]]:
    """The `corpus` of ruff's rules or the other linters' `queries`, built on first use."""
    folder = GENERATED / "lint"
    if not (folder / "queries.jsonl").exists():
        pins = [f"--with={name}=={version}" for name, version in PINS.items()]
        command = ["uv", "run", "--no-project", "--isolated", f"--python={sys.executable}", *pins]
        subprocess.run([*command, FOLDER / "make_lint_set.py", folder], check=True, stdout=sys.stderr)
    return read(folder / f"{part}.jsonl")
