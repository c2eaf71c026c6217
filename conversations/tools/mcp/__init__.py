"""The tools of MCP servers.

`servers` says which are configured, `listings` keeps their tools stored, `policies` holds the owner's
choices, and `tools` offers them to a turn. `client` talks to them, through the SDK in `session`.
"""
