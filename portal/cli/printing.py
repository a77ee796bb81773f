"""How commands print. Teammates and their agents wrote the text, so none of it goes out raw."""

import json
import re
from typing import Any

import click

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print the tool's answer as JSON.")
source_option = click.option("--source", default="", metavar="AGENT", help="Only what this agent saved.")
project_flag = click.option("--project", is_flag=True, help="Only this folder's project, and global ones.")


def printable(text: str) -> str:
    """With nothing left that could steer a terminal, or that is no Unicode, as in a file's name."""
    return CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def say_json(answer: Any) -> None:
    # Escaped to ASCII, since a terminal obeys some control characters that JSON allows as they are.
    click.echo(json.dumps(answer))


def one_line(text: str) -> str:
    return " ".join(text.split())


def labelled(memory: dict[str, Any], *names: str) -> list[str]:
    """A line for each of these fields that is set, and for whatever speaks against the memory."""
    values = {
        name: memory.get(name)
        for name in (*names, "dispute", "possibly_stale", "status_reason", "replaced_by")
    }
    lines = [
        f"{name.replace('_', ' ').capitalize()}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in values.items()
        if value
    ]
    return lines + [f"Contradicted by {mention(other)}" for other in memory.get("contradicted_by", [])]


def mention(pointer: dict[str, Any]) -> str:
    return f"{pointer['id'][:8]}: {one_line(pointer['content'])}"


def facts(memory: dict[str, Any]) -> str:
    names = ("category", "created_at", "project", "source", "status")
    return one_line(" | ".join(filter(None, map(memory.get, names))))
