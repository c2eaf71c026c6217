"""Measure this checkout beside another, in one run."""
