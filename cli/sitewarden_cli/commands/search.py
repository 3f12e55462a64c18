"""The commands for search."""

import typer

app = typer.Typer()
