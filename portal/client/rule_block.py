"""The text of Teamlore's block in a rule file. Pure."""

import re
from typing import Any

from patterns.exchange.rule_text import OWN_BEGIN, OWN_END
from patterns.screening import reveal

BYTES_A_TOKEN = 4
# The blank lines are those that a Markdown formatter would add.
OPENING = [
    f"{OWN_BEGIN} (written by `teamlore agents-md`; edits in this block are overwritten) -->",
    "",
    "## What the team has learnt",
    "",
    "From Teamlore. Each entry starts with its pattern's id and revision.",
    "",
]
CLOSING = ["", f"{OWN_END} -->"]
ENTRY = re.compile(r"[-*+] +\\?\[([0-9a-f]{8}) r([0-9]{1,9})\\?\] ?(.*)")
# Backslashes before it would cancel the one that is added. An address, as in git@host, imports nothing.
IMPORT = re.compile(r"(?<!\\)\\++@|(?<![A-Za-z0-9])@")


def tokens(lines: list[str]) -> float:
    return sum(len(line.encode()) + 1 for line in lines) / BYTES_A_TOKEN


def fitting(rules: list[dict[str, Any]], budget: int) -> list[dict[str, Any]]:
    """The first that fit. None is cut short, since half a rule can say the opposite."""
    left, chosen = budget - tokens(OPENING + CLOSING), []
    for rule in rules:
        if (cost := tokens(_entry(rule))) <= left:
            left -= cost
            chosen.append(rule)
    return chosen


def block(rules: list[dict[str, Any]]) -> list[str]:
    """The oldest first, so that no vote moves a line."""
    ordered = sorted(rules, key=lambda rule: (rule["created_at"], rule["id"]))
    return [*OPENING, *(line for rule in ordered for line in _entry(rule)), *CLOSING]


def entries(lines: list[str]) -> dict[str, str]:
    """The first line of each entry, by its short id and revision."""
    return {f"{found[1]}.{int(found[2])}": found[3] for found in map(ENTRY.match, lines) if found}


def _entry(rule: dict[str, Any]) -> list[str]:
    content = rule["content"].strip()
    title = "" if content.startswith(rule["title"]) else " ".join(rule["title"].split())
    if len(content.splitlines()) > 1:
        # On lines of its own, a code block stays one.
        text = f"{title}\n{content}"
    else:
        text = f"{title}: {content}" if title else content
    if rule["related_files"]:
        text += f"\nFiles: {', '.join(rule['related_files'])}"
    first, *rest = (_harmless(line) for line in text.splitlines())
    # Indented, no line can pass for an entry, and an open code fence ends with its item.
    lines = [f"- [{rule['id'][:8]} r{rule['revision']}] {first}", *(f"  {line}" for line in rest)]
    return [line.rstrip() for line in lines]


def _harmless(line: str) -> str:
    return IMPORT.sub(r"\\@", reveal(line)).replace("<!--", r"<\!--")
