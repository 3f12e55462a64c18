"""The commands for accounts."""

import typer

app = typer.Typer()
