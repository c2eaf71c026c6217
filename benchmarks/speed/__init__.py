"""How quick the embedded set-up is, against a model that takes no time."""
