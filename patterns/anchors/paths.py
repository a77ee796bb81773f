"""What a pattern's related files name: a file, a folder or a glob, from the repository's root. Pure."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

LINE_SUFFIX = re.compile(r"(?::\d{1,9}(?:[-:]\d{1,9})?|#L\d{1,9}(?:-L?\d{1,9})?)$")
WILDCARD = re.compile(r"[*?]")
CHOICES = re.compile(r"\{([^{},]*,[^{}]*)\}")


def tidy(path: str) -> str:
    """The path as git would write it; "" for the root."""
    parts = LINE_SUFFIX.sub("", path.strip()).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def is_glob(anchor: str) -> bool:
    return bool(WILDCARD.search(anchor) or CHOICES.search(anchor))


def covers(anchor: str, path: str) -> bool:
    """Whether a tidy anchor names the tidy path, or a folder that holds it."""
    if not is_glob(anchor):
        return path == anchor or path.startswith(f"{anchor}/")
    return _matches(anchor, path)


def overlap(related_files: Iterable[str], paths: Iterable[str]) -> bool:
    """Whether any related file is at, above or below any of the paths, which are files or folders."""
    places = [place for place in map(tidy, paths) if place]
    anchors = [anchor for anchor in map(tidy, related_files) if anchor]
    return any(covers(anchor, place) or _leads_into(anchor, place) for anchor in anchors for place in places)


def _matches(glob: str, path: str) -> bool:
    """Keeps every depth that the glob has reached, so that nothing is tried twice."""
    # As in .gitignore, `*.sql` applies in every folder.
    parts = glob.split("/") if "/" in glob else ["**", glob]
    names, reached = path.split("/"), [0]
    for part in parts:
        if part == "**":
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [at + 1 for at in reached if at < len(names) and _fits(part, names[at])]
        if not reached:
            return False
    return True


def _leads_into(anchor: str, folder: str) -> bool:
    """`**` would lead into any folder, and so says nothing about this one."""
    parts, names = anchor.split("/"), folder.split("/")
    pairs = zip(parts, names, strict=False)
    return len(parts) > len(names) and all(part != "**" and _fits(part, name) for part, name in pairs)


def _fits(part: str, name: str) -> bool:
    # Only the first `{a,b}` of a name is spelt out, since several would multiply.
    if found := CHOICES.search(part):
        before, after = part[: found.start()], part[found.end() :]
        return any(_fits_plainly(before + choice + after, name) for choice in found[1].split(","))
    return _fits_plainly(part, name)


def _fits_plainly(part: str, name: str) -> bool:
    # Brackets are literal, since routers name files `[id].tsx`. fnmatch does not backtrack over `*`.
    return fnmatchcase(name, part.replace("[", "[[]")) if is_glob(part) else part == name
