"""One interface to every model provider. This package imports neither Django nor the rest of Pippa."""

from .addresses import BUILT_IN, model_name, parse_address, provider_at
from .base import (
    Abilities,
    Address,
    Busy,
    End,
    Image,
    Message,
    Piece,
    Problem,
    Provider,
    ProviderError,
    Reasoning,
    Request,
    Role,
    Text,
    ToolCall,
    ToolSpec,
    WasReasoning,
)
from .call import Call
from .queries import abilities, download_percent, embed, list_models, prepare

__all__ = [
    "BUILT_IN",
    "Abilities",
    "Address",
    "Busy",
    "Call",
    "End",
    "Image",
    "Message",
    "Piece",
    "Problem",
    "Provider",
    "ProviderError",
    "Reasoning",
    "Request",
    "Role",
    "Text",
    "ToolCall",
    "ToolSpec",
    "WasReasoning",
    "abilities",
    "download_percent",
    "embed",
    "list_models",
    "model_name",
    "parse_address",
    "prepare",
    "provider_at",
]
