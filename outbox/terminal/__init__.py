"""The terminal client."""

import typer

commands = typer.Typer()
