"""Lenient pydantic base models for other products' JSON, which is undocumented and changes often."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticUseDefault

from conversations.archive.sources.thread import moment

When = Annotated[datetime | None, BeforeValidator(moment)]
Role = Annotated[str, AfterValidator(lambda role: role.strip().lower())]

_BOOKKEEPING = re.compile(
    r"id|user_id|account|updated?_(at|time)|models|default_model_slug|current_leaf_.*|gizmo_type"
    r"|endpoint|exportAt|branches|recursive|creator|is_private|account_uuid"
)


def _or_default(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


OrDefault = WrapValidator(_or_default)
"""For a detail whose being of an unknown shape should not cost the whole conversation."""


class Shape(BaseModel):
    """A model that ignores unknown fields, and treats a null as absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=(), defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, item: Any) -> Any:
        return (
            {name: value for name, value in item.items() if value is not None}
            if isinstance(item, dict)
            else item
        )


class ConversationShape(Shape):
    """A conversation's or a project's record. Its unknown fields are kept, for the report to name."""

    model_config = ConfigDict(extra="allow")

    def unread(self) -> list[tuple[str, str]]:
        """List the unknown fields that hold something, as keys of `LeftOut`."""
        extra = self.model_extra or {}
        return [("fields", name) for name in extra if extra[name] and not _BOOKKEEPING.fullmatch(name)]
