"""Reads a repository's past in bulk. Git is given object ids only, never a path."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from portal.client.errors import GitError
from portal.client.git import run_git

SUBMODULE = "160000"
COMMITS_A_PROCESS = 50


class Change(NamedTuple):
    """A file's blob before and after, under whatever name it has now. "" where there is no file."""

    before: str
    after: str


class Difference(NamedTuple):
    changed: dict[str, Change]
    """By the path that the file had then."""
    added: set[str]


def timeline(root: Path, commit: str) -> list[tuple[int, str]]:
    """The commits that the branch itself has stood at, with their times, the latest first."""
    lines = _run(root, "rev-list", "--first-parent", "--timestamp", commit, "--").splitlines()
    return [(int(time), name) for time, name in map(str.split, lines)]


def files(root: Path, commit: str) -> dict[str, str]:
    """Each path's blob."""
    entries = (entry.split("\t", 1) for entry in _run(root, "ls-tree", "-rz", commit).split("\0") if entry)
    return {path: about.split()[2] for about, path in entries if not about.startswith(SUBMODULE)}


def differences(root: Path, commits: Iterable[str], head: str) -> Iterator[tuple[str, Difference]]:
    options = "--stdin", "--always", "-r", "-z", "--raw", "--find-renames", "-l0", "--ignore-submodules=all"
    for some in batched(commits, COMMITS_A_PROCESS):
        # A second commit on a line stands in for the first one's parent.
        output = _run(root, "diff-tree", *options, given="".join(f"{head} {commit}\n" for commit in some))
        yield from zip(some, _parsed(output), strict=True)


class Blobs:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._questions, self._answers = process.stdin, process.stdout

    def read(self, blob: str) -> bytes:
        self._questions.write(f"{blob}\n".encode())
        self._questions.flush()
        match self._answers.readline().split():
            case [_, b"blob", size]:
                return self._answers.read(int(size) + 1)[:-1]
        raise GitError(f"This clone lacks the object {blob}.")


@contextmanager
def blobs(root: Path) -> Iterator[Blobs]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=root, stdin=pipe, stdout=pipe) as process:
        yield Blobs(process)


def _parsed(output: str) -> list[Difference]:
    found: list[Difference] = []
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            found.append(Difference({}, set()))
            continue
        old_mode, new_mode, before, after, status = field[1:].split()
        path, (changed, added) = next(fields), found[-1]
        if status == "A" or old_mode == SUBMODULE:
            added.add(path)
            continue
        changed[path] = Change(before, "" if status == "D" or new_mode == SUBMODULE else after)
        if status.startswith("R"):
            added.add(next(fields))
    return found


def _run(root: Path, *arguments: str, given: str = "") -> str:
    return os.fsdecode(run_git(*arguments, folder=root, given=given.encode()))
