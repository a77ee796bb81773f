"""What a flag takes, through MCP and REST alike."""

from typing import Any

from pydantic import AliasChoices, Field, field_validator, model_validator

from patterns.arguments import Arguments, as_list

PAIRS = ("ids", "pattern_ids", "patterns")
KINDS = {"conflict": "contradiction", "contradicts": "contradiction", "duplicates": "duplicate"}


class Flag(Arguments):
    id: str = Field(
        validation_alias=AliasChoices("id", "pattern_id", "first_id", "id_a", "a"),
        description="A pattern's id, or its first 8 characters.",
    )
    other_id: str = Field(
        validation_alias=AliasChoices("other_id", "other_pattern_id", "other", "second_id", "id_b", "b")
    )
    reason: str = Field(
        validation_alias=AliasChoices("reason", "note", "why"),
        description="What they disagree on, or both say.",
    )
    kind: str = Field("contradiction", description="contradiction or duplicate.")

    @model_validator(mode="before")
    @classmethod
    def split_pair(cls, data: Any) -> Any:
        for name in PAIRS if isinstance(data, dict) else ():
            if isinstance(pair := as_list(data.get(name)), list) and len(pair) == 2:
                return {"id": pair[0], "other_id": pair[1], **data}
        return data

    @field_validator("kind")
    @classmethod
    def usual_spelling(cls, kind: str) -> str:
        kind = kind.strip().lower()
        return KINDS.get(kind, kind)
