"""Template tags for the admin's first page."""
