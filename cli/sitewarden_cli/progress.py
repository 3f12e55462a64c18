"""How does a person see a crawl advance? By a bar on standard error, if that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sitewarden.messages import Run
from sitewarden.urls import host_of


@contextmanager
def progress_bar(url: str, budget: int, wanted: bool) -> Iterator[Callable[[Run], None]]:
    if not wanted or not sys.stderr.isatty():
        yield lambda run: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(host_of(url), total=1)

        def show(run: Run) -> None:
            done = run.pages_processed + run.pages_failed
            bar.update(task, completed=done, total=max(1, done, min(budget, run.pages_discovered - run.pages_skipped)))

        yield show
