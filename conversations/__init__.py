"""The canonical log, and everything that reads it or answers from it."""
