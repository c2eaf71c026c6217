"""Describing another product's JSON, which nobody documents and which changes without notice."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from conversations.archive.sources.thread import moment

When = Annotated[datetime | None, BeforeValidator(moment)]


class Shape(BaseModel):
    """Unknown fields are ignored, and a null counts as absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, item: Any) -> Any:
        return (
            {name: value for name, value in item.items() if value is not None}
            if isinstance(item, dict)
            else item
        )
