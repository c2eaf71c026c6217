"""ASGI handling, middleware, downloads, and the guarded client."""
