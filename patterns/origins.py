"""Team Memory's project ids: a hash of the origin as git spelt it, or of the checkout's path. Pure."""

import hashlib
import re

PREFIX = "team-memory:"
SUFFIX = re.compile(r"#([0-9a-f]{12})$")


def hash_of(origin: str) -> str:
    return hashlib.sha256(origin.strip().encode(errors="replace")).hexdigest()[:12]


def with_hash(project: str, origin: str) -> str:
    """A project reference that also says what Team Memory called this checkout."""
    return f"{project}#{hash_of(origin)}" if project and origin else project


def split_hash(reference: str) -> tuple[str, list[str]]:
    """The reference alone, and the project name that its hash stands for."""
    found = SUFFIX.search(reference)
    return (reference[: found.start()], [PREFIX + found[1]]) if found else (reference, [])


def hashed_names(remote: str) -> list[str]:
    """The names that an import gave to this remote's patterns, if it was spelt in a common way."""
    host, _, path = remote.partition("/")
    starts = (f"git@{host}:", f"ssh://git@{host}/", f"https://{host}/", f"http://{host}/", f"git://{host}/")
    return [PREFIX + hash_of(start + path + end) for start in starts for end in (".git", "", "/") if path]
