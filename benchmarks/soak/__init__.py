"""Real outboxes send to a real engine while its parts are broken at random. Then every message is checked."""
