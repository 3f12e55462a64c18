"""The commands for configuration."""

import typer

app = typer.Typer()
export = typer.Typer()
