"""The REST API. Each view parses, calls the log or a reader, and renders."""
