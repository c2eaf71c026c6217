"""Pippa: settings, accounts, the server and the command line."""
