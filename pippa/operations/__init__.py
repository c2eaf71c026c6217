"""Looking after an installation: backing it up, restoring it, and finding what is wrong with it."""
