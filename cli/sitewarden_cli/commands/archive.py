"""The commands for archive."""

import typer

app = typer.Typer()
export = typer.Typer()
