"""The commands for mining."""

import typer

app = typer.Typer()
export = typer.Typer()
