"""What every provider needs for tool calls: names, schemas and messages that all servers take."""
