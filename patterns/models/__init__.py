from patterns.models.index import Embedding, Label, SearchEntry
from patterns.models.patterns import Pattern, Status
from patterns.models.projects import Alias, Project
from patterns.models.revisions import Proposal, Revision, Wording
from patterns.models.votes import Vote

__all__ = [
    "Alias",
    "Embedding",
    "Label",
    "Pattern",
    "Project",
    "Proposal",
    "Revision",
    "SearchEntry",
    "Status",
    "Vote",
    "Wording",
]
