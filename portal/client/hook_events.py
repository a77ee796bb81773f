"""The events that `teamlore hook` handles, by the names that each client gives them."""

EVENTS: dict[str, tuple[str, ...]] = {
    "claude-code": ("SessionStart", "UserPromptSubmit", "PostToolUseFailure", "Stop"),
    "codex": ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"),
    "cursor": ("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "stop"),
    "gemini": ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent"),
}
