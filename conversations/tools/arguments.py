"""Check a call's arguments against its tool's schema."""

import logging

from conversations.tools.base import Arguments, Tool

logger = logging.getLogger(__name__)

LONGEST_COMPLAINT = 400


def complaint(tool: Tool, arguments: Arguments) -> str:
    """Say what is wrong with the arguments, for the model to correct, or nothing if they match."""
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry

    try:
        kind = validators.validator_for(tool.parameters, default=Draft202012Validator)
        # An empty registry, because the default one downloads whatever a `$ref` names.
        error = exceptions.best_match(kind(tool.parameters, registry=Registry()).iter_errors(arguments))
    except Exception:
        # A server's schema can be broken in any way. That server checks its arguments too.
        logger.warning("The schema of %s cannot be checked against.", tool.name)
        return ""
    return f"Invalid arguments at {error.json_path}: {error.message[:LONGEST_COMPLAINT]}" if error else ""
