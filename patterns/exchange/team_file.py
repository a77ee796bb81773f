"""A whole team as JSON Lines: a header, a line for each thing, and a last line that counts them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from accounts.errors import Invalid, NotFound
from patterns.exchange.records import Refused, Skipped

type Line = dict[str, Any]

HEADER = "teamlore"
END = "end"
OPENING = b'{"kind": "teamlore"'
VERSION = 1
KINDS = (HEADER, "person", "project", "withdrawal", "pattern", "document", "conflict", "event", END)
NOT_RESTORED = (
    "settings, people, votes and history come back only when the operator imports into an empty team."
)


@dataclass(frozen=True)
class TeamFile(Skipped):
    """Comes ahead of an export's records. An import that cannot restore it skips it, and takes those."""

    lines: list[tuple[str, Line]] = field(default_factory=list, repr=False)
    fault: str = ""
    """Why it cannot be restored, such as having been cut short."""

    @property
    def header(self) -> Line:
        return self.lines[0][1]

    def of_kind(self, kind: str) -> Iterator[tuple[str, Line]]:
        return ((place, line) for place, line in self.lines if line.get("kind") == kind)


def assemble(read: Sequence[tuple[str, Line] | Refused]) -> TeamFile | None:
    """None if these lines are not a team's export."""
    if not read or isinstance(read[0], Refused) or read[0][1].get("kind") != HEADER:
        return None
    place, header = read[0]
    if header.get("version") != VERSION:
        raise Invalid(
            f"This export is not in version {VERSION} of the format. Upgrade Teamlore to import it."
        )
    lines = [line for line in read if not isinstance(line, Refused)]
    faults = [f"{line.place} is {line.reason}" for line in read if isinstance(line, Refused)]
    faults += [f"{at} is of no known kind." for at, line in lines if line.get("kind") not in KINDS]
    if lines[-1][1] != {"kind": END, "lines": len(lines)}:
        faults.append("the file was cut short, or lines were added or taken out.")
    return TeamFile(place, NOT_RESTORED, lines, faults[0] if faults else "")


def check_destination(path: Path) -> Path:
    """Only an empty file or an earlier export is replaced."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise NotFound(f"There is no folder {path.parent}.")
    if path.exists() and not (path.is_file() and _start_of(path) in (b"", OPENING)):
        raise Invalid(f"{path} exists and is not an earlier export. Choose another path.")
    return path


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(OPENING))
