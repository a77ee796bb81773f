"""What a hook says to each event. Most tool events need no call, so what a call takes is imported late."""

import threading
from pathlib import Path

from patterns import limits
from patterns.instructions import CAPTURE
from portal.client import hook_lessons
from portal.client.hook_payloads import Event, Json, read_event
from portal.client.hook_process import Deadline
from portal.client.hook_state import Session

STATUS_SHARE = 0.2
MOST_REDACTED = 200_000
MOST_SEEN = 1_000


def answer(payload: Json, deadline: Deadline) -> Json:
    if (event := read_event(payload)) is None:
        return {}
    session = Session(event.session)
    if event.kind == "stop":
        return _ask_to_capture(event, session)
    if event.kind == "start":
        session.mark("unbriefed")
        session.sweep_others()
        if payload.get("source") in ("compact", "clear"):
            session.forget_seen()
    else:
        hook_lessons.observe(event, session)
    if event.kind != "tool":
        _fetch(event, session, deadline)
    text = session.release() if event.takes_context else ""
    return event.with_context(text) if text else {}


def _ask_to_capture(event: Event, session: Session) -> Json:
    if not event.may_continue or session.has("asked"):
        return {}
    if (lesson := hook_lessons.lesson(event, session)) and session.mark("asked"):
        return event.with_request(f"Teamlore noticed that {lesson}. {CAPTURE}")
    return {}


def _fetch(event: Event, session: Session, deadline: Deadline) -> None:
    """Answers are held in the session until an event carries them, so a late second call loses no first."""
    from portal.client.hook_calls import RETURN_SECONDS, caller

    if (ask := caller(f"hook-{session.name}", deadline)) is None:
        return
    from portal.client.project import reference_of

    project = reference_of(event.folder)

    def push(route: str, **body: object) -> None:
        pushed = ask(route, {"project": project, "seen": session.seen()[:MOST_SEEN], **body})
        # Tools fail side by side, and their hooks then get the same answer.
        new = [each for each in pushed["ids"] if session.see(each)]
        if pushed["text"] and (new or pushed["notices"] or not pushed["ids"]):
            session.hold(pushed["text"])

    # A briefing that the start did not get, from a store that was slow or down, gets one more try.
    if event.kind == "start" or (event.kind == "prompt" and session.unmark("unbriefed")):
        push("briefing", paths=_changed_paths(event.folder, deadline.left * STATUS_SHARE))
        # A store that was late answers with nothing.
        if deadline.left > RETURN_SECONDS:
            session.unmark("unbriefed")
    if event.kind != "start":
        push("recall", text=_fit_to_send(event.text))


def _fit_to_send(text: str) -> str:
    """Redacted before it is cut, since half a secret is no longer recognised. A log's end says the most."""
    from patterns.redaction import redact

    text = redact(text[:MOST_REDACTED].encode(errors="replace").decode().replace("\0", " ")).text
    half = limits.QUERY // 2
    return text if len(text) <= limits.QUERY else f"{text[: half - 1]}\n{text[-half:]}"


def _changed_paths(folder: Path | None, seconds: float) -> list[str]:
    """A checkout too large to tell in time gets its briefing without."""
    from portal.client.git import git

    entries: list[str] = []
    # Without the first option, git would refresh the checkout's index.
    status = ("--no-optional-locks", "status", "--porcelain", "--branch", "--no-renames", "-z")
    asking = threading.Thread(target=lambda: entries.extend(git(*status, folder=folder).split("\0")[1:]))
    asking.daemon = True
    asking.start()
    asking.join(seconds)
    paths = [entry[3:] for entry in entries if 3 < len(entry) <= limits.PATH]
    return paths[: limits.RELATED_FILES]
