"""The six files that a new bank starts from. The names are those of Cline's memory bank."""


def _outline(title: str, purpose: str, *sections: str) -> str:
    return f"# {title}\n\n{purpose}\n" + "".join(f"\n## {section}\n" for section in sections)


TEMPLATES = {
    "projectbrief.md": _outline(
        "Project brief", "What we are building. The other files follow from this one.", "Goal", "Out of scope"
    ),
    "productContext.md": _outline(
        "Product context", "Who it is for, and what they need from it.", "Users", "Problems it solves"
    ),
    "systemPatterns.md": _outline(
        "System patterns", "How the parts fit together, and why.", "Architecture", "Decisions"
    ),
    "techContext.md": _outline(
        "Tech context", "What it takes to build, test and run it.", "Stack", "Commands", "Constraints"
    ),
    "activeContext.md": _outline(
        "Active context", "What is under way. Remove what has finished.", "Focus", "Next steps", "Questions"
    ),
    "progress.md": _outline("Progress", "Where the work stands.", "Done", "To do", "Known problems"),
}
