"""Which branch is the default one, and whether a checkout stands on it."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from portal.client.git import git, git_config

# Upstream comes first, as it does for a project's name: a fork does not speak for the project.
REMOTES = ("upstream", "origin")
DEFAULT_VARIABLES = ("CI_DEFAULT_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH")
BRANCH_VARIABLES = (
    "GITHUB_REF",
    "CI_COMMIT_BRANCH",
    "BUILDKITE_BRANCH",
    "CIRCLE_BRANCH",
    "BITBUCKET_BRANCH",
    "BUILD_SOURCEBRANCH",
    "BRANCH_NAME",
)
# A fork's branch can have the default branch's name.
PULL_REQUEST_VARIABLES = (
    "GITHUB_HEAD_REF",
    "CI_MERGE_REQUEST_IID",
    "BUILDKITE_PULL_REQUEST",
    "CIRCLE_PULL_REQUEST",
    "BITBUCKET_PR_ID",
    "SYSTEM_PULLREQUEST_PULLREQUESTID",
    "CHANGE_ID",
)


class Standing(NamedTuple):
    shared: str
    """The latest commit that HEAD shares with the default branch, as far as that is known."""
    objection: str
    """Why HEAD does not speak for the default branch, or ""."""


def standing(root: Path, head: str) -> Standing:
    listed = git(
        "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes", folder=root
    )
    tips = dict(line.split(" ") for line in listed.split("\n") if line)
    default = _default_branch(root, tips)
    if not default:
        return Standing(head, "the default branch is unknown; name it in `git config teamlore.defaultBranch`")
    names = [*(f"refs/remotes/{remote}/{default}" for remote in REMOTES), f"refs/heads/{default}"]
    tip = next((tips[name] for name in names if name in tips), "")
    shared = git("merge-base", head, tip, folder=root) if tip else head
    branch = git("symbolic-ref", "--quiet", "HEAD", folder=root) or _variable(BRANCH_VARIABLES)
    if _variable(PULL_REQUEST_VARIABLES):
        objection = "this is a pull request's build"
    elif branch.removeprefix("refs/heads/") != default and (branch or head != tip):
        objection = f"this is not the default branch, {default}"
    elif shared != head:
        objection = f"HEAD has commits that are not yet on the shared {default}"
    else:
        objection = ""
    return Standing(shared or head, objection)


def _default_branch(root: Path, tips: dict[str, str]) -> str:
    if named := git_config("teamlore.defaultBranch", root) or _variable(DEFAULT_VARIABLES) or _from_github():
        return named
    for remote in REMOTES:
        if target := git("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD", folder=root):
            return target.removeprefix(f"refs/remotes/{remote}/")
    places = ["refs/heads", *(f"refs/remotes/{remote}" for remote in REMOTES)]
    usual = [name for name in ("main", "master") if any(f"{place}/{name}" in tips for place in places)]
    return usual[0] if len(usual) == 1 else ""


def _from_github() -> str:
    try:
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        return str(event["repository"]["default_branch"])
    except (KeyError, TypeError, OSError, ValueError):
        return ""


def _variable(names: tuple[str, ...]) -> str:
    # Buildkite says "false" where there is no pull request.
    return next((value for name in names if (value := os.environ.get(name, "")) not in ("", "false")), "")
