"""Asks git. Where git is missing or has no answer, the answer is empty."""

import subprocess
from pathlib import Path


def git(*arguments: str, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            # Standard input may be an agent's JSON-RPC stream, which no child may read from.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=5,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def git_config(key: str, folder: Path | None = None) -> str:
    return git("config", "--get", key, folder=folder)
