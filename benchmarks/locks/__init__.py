"""Measure how long big texts hold SQLite's write lock, and how their cost grows with their size."""
