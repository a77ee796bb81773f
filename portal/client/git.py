"""Runs git."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from portal.client.errors import GitError

# Long, since no answer can put a pattern in the wrong project. A hook has a deadline of its own.
ANSWER_SECONDS = 60


def git(*arguments: str, folder: Path | None = None) -> str:
    """Where git is missing or has no answer, the answer is empty."""
    try:
        return run_git(*arguments, folder=folder, timeout=ANSWER_SECONDS).decode(errors="replace").strip()
    except (GitError, subprocess.TimeoutExpired):
        return ""


def git_config(key: str, folder: Path | None = None) -> str:
    return git("config", "--get", key, folder=folder)


def run_git(
    *arguments: str,
    folder: Path | None,
    given: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> bytes:
    try:
        # Git always gets an input of its own, since ours may be an agent's JSON-RPC stream.
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=env, input=given, capture_output=True, timeout=timeout
        )
    except OSError as error:
        raise GitError(f"git could not be run: {error.strerror}.") from None
    if done.returncode:
        raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
