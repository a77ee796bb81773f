"""Parses a session file of EchoVault. Nothing is escaped, so any text can look like structure."""

import re
from collections.abc import Iterator
from itertools import pairwise

CATEGORIES = {
    "Decisions": "decision",
    "Patterns": "pattern",
    "Bugs Fixed": "bug",
    "Context": "context",
    "Learnings": "learning",
    "Archived": "",
}
COLUMNS = {
    "What": "what",
    "Why": "why",
    "Impact": "impact",
    "Source": "source",
    "Category": "category",
    "Archived": "archived_at",
    "Archive Reason": "archive_reason",
    "Superseded By": "superseded_by",
}
FIELD = re.compile(rf"\*\*({'|'.join(COLUMNS)}):\*\* ?(.*)")
TITLE = re.compile(r"###\s")
ID = re.compile(r"<!-- memory-id: (\S+) -->\s*")


def front_matter(lines: list[str]) -> dict[str, str]:
    """It is not YAML: nothing is quoted."""
    filled = [line.strip() for line in lines if line.strip()]
    if filled[:1] != ["---"] or "---" not in filled[1:]:
        return {}
    pairs = (line.partition(":") for line in filled[1 : filled.index("---", 1)])
    return {key: value.strip() for key, _, value in pairs}


def memories(lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each entry's line number, and its fields under the names of the index's columns."""
    starts = list(_starts(lines))
    section = _cut_section(lines[: starts[0]]) if starts else ""
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        body = lines[start + 1 : end]
        following = _cut_section(body) if end < len(lines) else ""
        fields = {"title": lines[start][4:].strip(), "category": CATEGORIES.get(section, ""), **_fields(body)}
        if section == "Archived" or "archived_at" in fields:
            fields["status"] = "archived"
        yield start + 1, fields
        section = following or section


def _starts(lines: list[str]) -> Iterator[int]:
    """A heading begins an entry only before an id, or outside details before a What."""
    filled = [(index, line) for index, line in enumerate(lines) if line.strip()]
    closed_until = max((index for index, line in filled if line.strip() == "</details>"), default=0)
    depth = 0
    for (index, line), (_, following) in pairwise(filled):
        outside = not depth or index > closed_until
        if TITLE.match(line) and (ID.fullmatch(following) or (outside and following[:9] == "**What:**")):
            depth = 0
            yield index
        depth = max(0, depth + line.startswith("<details") - line.rstrip().endswith("</details>"))


def _cut_section(lines: list[str]) -> str:
    """Remove the heading of the next section from the end of the lines, and return its name."""
    while lines and not lines[-1].strip():
        lines.pop()
    if lines and lines[-1].startswith("## ") and lines[-1][3:].strip() in CATEGORIES:
        return lines.pop()[3:].strip()
    return ""


def _fields(body: list[str]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for index, line in enumerate(body):
        if line.strip() == "<details>":
            values["details"] = ["\n".join(body[index + 1 :]).rstrip().removesuffix("</details>")]
            break
        if not values and (found := ID.fullmatch(line)):
            values["id"] = [found[1]]
        elif (found := FIELD.fullmatch(line)) and COLUMNS[found[1]] not in values:
            current = values[COLUMNS[found[1]]] = [found[2]]
        else:
            current.append(line)
    return {name: "\n".join(value).strip("\n").rstrip() for name, value in values.items()}
