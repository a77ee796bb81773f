"""What a hook says to each event. Most tool events need no call, so what a call takes is imported late."""

import threading
from pathlib import Path

from patterns import limits
from patterns.instructions import CAPTURE
from portal.client import hook_lessons
from portal.client.hook_payloads import Event, Json, read_event
from portal.client.hook_state import Session

STATUS_SECONDS = 0.3
MOST_REDACTED = 200_000
MOST_SEEN = 1_000


def answer(payload: Json, deadline: float) -> Json:
    if (event := read_event(payload)) is None:
        return {}
    session = Session(event.session)
    if event.kind == "stop":
        return _ask_to_capture(event, session)
    if event.kind == "start":
        session.sweep_others()
        if payload.get("source") in ("compact", "clear"):
            session.forget_seen()
    else:
        hook_lessons.observe(event, session)
    text = "" if event.kind == "tool" else _pushed(event, session, deadline)
    if not event.takes_context:
        if text:
            session.hold(text)
        return {}
    text = f"{session.release()}\n{text}".strip()
    return event.with_context(text) if text else {}


def _ask_to_capture(event: Event, session: Session) -> Json:
    if not event.may_continue or session.has("asked"):
        return {}
    if (lesson := hook_lessons.lesson(event, session)) and session.mark("asked"):
        return event.with_request(f"Teamlore noticed that {lesson}. {CAPTURE}")
    return {}


def _pushed(event: Event, session: Session, deadline: float) -> str:
    from portal.client.hook_calls import ask
    from portal.client.project import reference_of

    body: Json = {"project": reference_of(event.folder), "seen": session.seen()[:MOST_SEEN]}
    if event.kind == "start":
        route, body["paths"] = "briefing", _changed_paths(event.folder)
    else:
        route, body["text"] = "recall", _fit_to_send(event.text)
    if (push := ask(route, body, f"hook-{session.name}", deadline)) is None:
        return ""
    # Tools fail side by side, and their hooks then get the same answer.
    new = [each for each in push["ids"] if session.see(each)]
    return str(push["text"]) if new or push["notices"] or not push["ids"] else ""


def _fit_to_send(text: str) -> str:
    """Redacted before it is cut, since half a secret is no longer recognised. A log's end says the most."""
    from patterns.redaction import redact

    text = redact(text[:MOST_REDACTED].encode(errors="replace").decode().replace("\0", " ")).text
    half = limits.QUERY // 2
    return text if len(text) <= limits.QUERY else f"{text[: half - 1]}\n{text[-half:]}"


def _changed_paths(folder: Path | None) -> list[str]:
    """A checkout too large to tell in time gets its briefing without."""
    from portal.client.git import git

    entries: list[str] = []
    # Without the first option, git would refresh the checkout's index.
    status = ("--no-optional-locks", "status", "--porcelain", "--branch", "--no-renames", "-z")
    asking = threading.Thread(target=lambda: entries.extend(git(*status, folder=folder).split("\0")[1:]))
    asking.daemon = True
    asking.start()
    asking.join(STATUS_SECONDS)
    paths = [entry[3:] for entry in entries if 3 < len(entry) <= limits.PATH]
    return paths[: limits.RELATED_FILES]
