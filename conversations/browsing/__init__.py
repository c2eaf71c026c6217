"""Queries for finding one's way in a large log: between versions, by day, and among files."""
