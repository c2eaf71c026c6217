"""Measurements of the real engine. Each runs as `python -m benchmarks.NAME` and prints a table."""
