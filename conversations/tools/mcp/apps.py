from django.apps import AppConfig


class McpConfig(AppConfig):
    name = "conversations.tools.mcp"
    label = "mcp"
    verbose_name = "MCP"
