"""Serving Pippa Go. The app itself is in static/go/ and speaks only the REST API."""
