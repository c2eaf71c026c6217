"""Models that run inside Pippa's own process, on transformers."""
