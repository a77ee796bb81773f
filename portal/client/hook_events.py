"""The events that `teamlore hook` handles: each client's names for them, and their kinds."""

EVENTS = {
    "claude-code": {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PostToolUseFailure": "failure",
        "Stop": "stop",
    },
    "codex": {"SessionStart": "start", "UserPromptSubmit": "prompt", "PostToolUse": "tool", "Stop": "stop"},
    "cursor": {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "postToolUse": "tool",
        "postToolUseFailure": "failure",
        "stop": "stop",
    },
    "gemini": {"SessionStart": "start", "BeforeAgent": "prompt", "AfterTool": "tool", "AfterAgent": "stop"},
}
KINDS = {name: kind for events in EVENTS.values() for name, kind in events.items()}
