"""The outbox: the kit that devices run, and what the engine knows of their health."""
