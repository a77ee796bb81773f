"""Reads each client's hook events into one shape, and writes answers in each client's own."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

KINDS = {
    "start": ("SessionStart", "sessionStart"),
    "prompt": ("UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent"),
    "failure": ("PostToolUseFailure", "postToolUseFailure"),
    "tool": ("PostToolUse", "postToolUse", "AfterTool"),
    "stop": ("Stop", "stop", "AfterAgent"),
}
EXIT_CODE = r"(?im)^(?:exit code:?|process exited with code) (-?\d+)"
SOUNDS_FAILED = (
    r"(?m)^(?:Traceback \(most|FAILED |fatal: |npm (?:ERR!|error)|[eE]rror[:\[])|: command not found$"
)


class Event(NamedTuple):
    name: str
    kind: str
    session: str
    folder: Path | None
    text: str
    """The prompt, or the error."""
    payload: Json

    @property
    def takes_context(self) -> bool:
        return self.name not in ("beforeSubmitPrompt", "postToolUseFailure")

    @property
    def may_continue(self) -> bool:
        """False once a stop hook has prolonged the turn, and when the user broke it off."""
        prolonged = self.payload.get("stop_hook_active") or self.payload.get("loop_count")
        return not prolonged and self.payload.get("status", "completed") == "completed"

    def with_context(self, text: str) -> Json:
        if self.name[0].islower():
            return {"additional_context": text}
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}

    def with_request(self, text: str) -> Json:
        if self.name == "stop":
            return {"followup_message": text}
        return {"decision": "deny" if self.name == "AfterAgent" else "block", "reason": text}


def read_event(payload: Json) -> Event | None:
    name = payload.get("hook_event_name")
    kind = next((kind for kind, names in KINDS.items() if name in names), "")
    session = payload.get("conversation_id") or payload.get("session_id")
    if not (kind and session) or payload.get("is_interrupt"):
        return None
    text = payload.get("prompt") or payload.get("error") or payload.get("error_message") or ""
    if kind == "tool" and (text := _error_in(payload)):
        kind = "failure"
    folder = next(iter(payload.get("workspace_roots") or []), None) or payload.get("cwd")
    return Event(str(name), kind, str(session), Path(folder) if folder else None, str(text), payload)


def command_in(tool_input: Any) -> str:
    command = tool_input.get("command") if isinstance(tool_input, dict) else ""
    return command if isinstance(command, str) else ""


def _error_in(payload: Json) -> str:
    """For clients that report success and failure in one event. Empty if the tool worked."""
    response = payload.get("tool_response") or payload.get("tool_output") or ""
    if isinstance(response, str) and response.startswith("{"):
        try:
            response = json.loads(response)
        except ValueError:
            return ""
    fields = response if isinstance(response, dict) else {"output": response}
    parts = (fields.get(name) for name in ("llmContent", "output", "stdout", "stderr"))
    output = "\n".join(part for part in parts if isinstance(part, str) and part)
    if error := fields.get("error"):
        return str(error.get("message", "") if isinstance(error, dict) else error) or output
    if not command_in(payload.get("tool_input")):
        return ""
    code = fields.get("exit_code", fields.get("exitCode"))
    if code is None and (stated := re.search(EXIT_CODE, output)):
        code = int(stated[1])
    failed = re.search(SOUNDS_FAILED, output) if code is None else code
    return (output or f"Exit code {code}") if failed else ""
