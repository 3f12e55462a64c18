"""Which commands and options are there? Each command imports its work late, since start-up time counts."""

import gc
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sitewarden import __version__
from sitewarden.severity import Severity
from sitewarden_cli.trouble import fail

app = typer.Typer(
    help="Watch websites, stay silent on noise, and say exactly what changed.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class ServiceName(StrEnum):
    API = "api"
    SCHEDULER = "scheduler"
    CRAWLER = "crawler"
    NOTIFIER = "notifier"


Data = Annotated[
    Path | None, Option(metavar="DIR", help="The data folder. [default: $SITEWARDEN_DATA, else the user's data folder]")
]
Ignore = Annotated[list[str] | None, Option(metavar="RULE", help="Leave out what this selector or pattern matches.")]
Only = Annotated[list[str] | None, Option(metavar="RULE", help="Watch only what this selector or pattern matches.")]
AlertWhen = Annotated[
    list[str] | None, Option(metavar="CONDITION", help="Alert on appears:TEXT, disappears:TEXT, below:N or above:N.")
]
MinSeverity = Annotated[Severity, Option(help="The least severity that counts as a change.")]
Name = Annotated[str | None, Option(help="What the check is remembered by. [default: the URL with its --only rules]")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Host = Annotated[str, Option(help="The address to listen on.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sitewarden {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Print it.")] = False,
) -> None:
    """Options that come before the command."""


@app.command()
def check(
    url: Annotated[str, Argument(metavar="URL")],
    depth: Annotated[int, Option(help="How many links deep to go.")] = 0,
    max_pages: Annotated[int, Option(help="The page budget.")] = 1000,
    ignore: Ignore = None,
    only: Only = None,
    alert_when: AlertWhen = None,
    rate: Annotated[float, Option(help="Requests a second to one domain.")] = 2,
    concurrency: Annotated[int, Option(help="Requests at once to one domain.")] = 2,
    timeout: Annotated[float, Option(help="Seconds for one request, with its body.")] = 10,
    retries: Annotated[int, Option(help="Further attempts after a 429, a 5xx or a connection error.")] = 2,
    min_severity: MinSeverity = Severity.LOW,
    header: Annotated[list[str] | None, Option(metavar="'NAME: VALUE'", help="Send this header to the site.")] = None,
    watch_scripts: Annotated[bool, Option("--watch-scripts", help="Also watch external scripts' bodies.")] = False,
    sitemap: Annotated[bool, Option("--sitemap", help="Also start from the site's sitemaps.")] = False,
    no_robots: Annotated[bool, Option("--no-robots", help="Disregard robots.txt.")] = False,
    name: Name = None,
    fail_on_partial: Annotated[bool, Option("--fail-on-partial", help="Exit with 2 if any page failed.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only changes and trouble.")] = False,
    json: Json = False,
    data: Data = None,
) -> int:
    """Crawl a URL now, and print what changed since its last check.

    Exits with 0 for a baseline or no change, 1 for a change, and 2 for trouble.
    """
    from sitewarden_cli.check import run_check, website_of
    from sitewarden_cli.report import Style

    website = website_of(
        url,
        name,
        header or [],
        only or [],
        ignore=ignore or (),
        alert_when=alert_when or (),
        max_depth=depth,
        max_pages=max_pages,
        rate=rate,
        concurrency=concurrency,
        timeout=timeout,
        retries=retries,
        watch_scripts=watch_scripts,
        sitemap=sitemap,
    )
    return run_check(data, website, Style(min_severity, json, quiet, fail_on_partial), obey_robots=not no_robots)


@app.command()
def diff(
    old: Annotated[Path, Argument(metavar="OLD")],
    new: Annotated[Path, Argument(metavar="NEW")],
    url: Annotated[str | None, Option(help="Where the page lives.")] = None,
    old_type: Annotated[str | None, Option(help="The Content-Type of OLD. [default: sniffed]")] = None,
    new_type: Annotated[str | None, Option(help="The Content-Type of NEW. [default: sniffed]")] = None,
    old_date: Annotated[str | None, Option(help="When OLD was fetched, in RFC 3339 or as in HTTP.")] = None,
    new_date: Annotated[str | None, Option(help="When NEW was fetched.")] = None,
    ignore: Ignore = None,
    only: Only = None,
    alert_when: AlertWhen = None,
    min_severity: MinSeverity = Severity.LOW,
    json: Json = False,
    data: Data = None,
) -> int:
    """Compare two saved files with the same detector, without network or state.

    Exits with 0 for no change, 1 for a change, and 2 for trouble.
    """
    from sitewarden.detect import Rules
    from sitewarden_cli.diff import Saved, run_diff
    from sitewarden_cli.report import Style

    rules = Rules(tuple(ignore or ()), tuple(only or ()), tuple(alert_when or ()))
    sides = Saved("old", old, old_type, old_date), Saved("new", new, new_type, new_date)
    return run_diff(data, *sides, url, rules, Style(min_severity, json))


@app.command()
def rules(
    url: Annotated[str, Argument(metavar="URL")],
    only: Only = None,
    name: Name = None,
    forget: Annotated[str | None, Option(metavar="ID", help="Remove this rule.")] = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """List what a check has learned to ignore, or remove such a rule."""
    from sitewarden_cli.check import website_of
    from sitewarden_cli.rules import run_rules

    run_rules(data, website_of(url, name, [], only or []).name, forget, json)


@app.command()
def serve(host: Host = "127.0.0.1", port: Annotated[int, Option(min=0, max=65535)] = 8080, data: Data = None) -> None:
    """Run every service in one process. It needs no servers."""
    from sitewarden_cli.services import run_serve

    run_serve(data, host, port)


@app.command()
def service(
    name: Annotated[ServiceName, Argument(metavar="|".join(ServiceName))],
    host: Host = "127.0.0.1",
    port: Annotated[int | None, Option(min=0, max=65535, help="[default: 8080 to 8083, in the order above]")] = None,
    data: Data = None,
) -> None:
    """Run one service, on RabbitMQ, MySQL and MongoDB."""
    from sitewarden_cli.services import run_service

    run_service(data, name.value, host, 8080 + list(ServiceName).index(name) if port is None else port)


@app.command()
def migrate(data: Data = None) -> None:
    """Bring the stores and the broker's queues up to date."""
    from sitewarden_cli.services import run_migrate

    run_migrate(data)


def main() -> None:
    """No failure may exit with 1, which tells a script that the page changed."""
    # Importing makes many objects and no garbage, and at the usual threshold a fifth of start-up goes to looking.
    gc.set_threshold(50_000)
    arguments = sys.argv[1:] or ["--help"]
    try:
        status = app(arguments, prog_name="sitewarden", standalone_mode=False)
    except Exception as error:
        status = fail(error, as_json="--json" in arguments)
    gc.freeze()
    sys.exit(status)
