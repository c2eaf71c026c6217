"""Web Push: the outbox in the other direction, from the engine to a phone or a browser."""
