"""What does each made-up site say, on each of the days?"""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

LAST_DAY = 13

Pages = dict[str, str | int]
"""By path: markup, or the status of a failure."""


def _page(site: str, title: str, main: str, links: str = "", head: str = "", aside: str = "") -> str:
    return f"""<!doctype html><html lang="en"><head><title>{title} · {site}</title>{head}<style>
body {{ margin: 0; font: 17px/1.6 Georgia, serif; color: #2b2622; background: #fffdf9 }}
header, main, aside, footer {{ padding: 16px 40px }} header {{ background: #2f4a3c; color: #fff }}
header a {{ color: inherit; margin-left: 24px }} .price {{ font-size: 28px }} td {{ padding-right: 32px }}
</style></head><body><header><b>{site}</b>{links}</header><main><h1>{title}</h1>{main}</main>{aside}
<footer><p>{site} is made up, and so is all that it says.</p></footer></body></html>"""


def _since(day: int, values: dict[int, str]) -> str:
    return values[max(first for first in values if first <= day)]


def _shop(day: int, _: datetime) -> Pages:
    price = _since(day, {0: "89.00", 2: "84.00", 4: "92.00", 7: "79.00", 9: "86.00", 11: "82.00", LAST_DAY: "69.00"})
    target = _since(day, {0: "https://shop.example/charge", LAST_DAY: "https://collector.example/pay"})
    kettle = f"""<p>A stovetop kettle of hammered copper, lined with tin. It holds six cups and whistles softly.</p>
<p class="price">Price: €{price}</p><p>Made by hand, and sent within two working days.</p>"""
    checkout = f"""<p>Your order is sent as soon as it is paid for.</p><form method="post" action="{target}">
<label>Card number <input name="card" autocomplete="cc-number"></label>
<label>Security code <input name="cvc" autocomplete="cc-csc"></label><button>Pay</button></form>"""
    links = '<a href="/">Home</a><a href="/kettle">Copper kettle</a><a href="/checkout">Checkout</a>'
    pages = {
        "/": ("Things for the kitchen", "<p>We sell a few good things, and repair all that we sell.</p>"),
        "/kettle": ("Copper kettle", kettle),
        "/checkout": ("Checkout", checkout),
    }
    return {path: _page("Kitchen Shop", title, main, links) for path, (title, main) in pages.items()}


def _news(day: int, now: datetime) -> Pages:
    vote = _since(day, {0: "will vote next week on", 5: "has put off its vote on", 10: "has approved"})
    sayings = {0: "A calm sea never made a good sailor.", 8: "Mend your nets while the tide is out."}
    saying = _since(day, sayings | {LAST_DAY: "Any harbour will do in a storm."})
    script = '<script src="https://cdn.visitor-stats.example/track.js"></script>' * (day >= LAST_DAY - 1)
    main = f"""<p>Updated <time datetime="{now:%FT%RZ}">{now:%d %B %Y, %H:%M}</time></p>
<h2>A second ferry for the islands</h2><p>The council {vote} a second ferry, which would sail from the north pier.</p>
<h2>The library opens on Sundays</h2><p>Volunteers will keep the reading room open through the winter.</p>
<p class="saying">{saying}</p>"""
    weather = ("Sunny spells", "Light rain", "Fog at first", "Strong wind")[day % 4]
    aside = f'<aside class="weather-widget"><p>{weather}, {6 + day * 5 % 7} °C</p></aside>'
    return {"/": _page("Harbour News", "Today in the harbour", main, head=script, aside=aside)}


def _status(day: int, _: datetime) -> Pages:
    payments = _since(day, {0: "Operational", 3: "Degraded", 4: "Operational", 11: "Major outage", 12: "Operational"})
    rows = {"Website": "Operational", "Payments": payments, "Search": "Operational", "E-mail": "Operational"}
    table = "".join(f"<tr><td>{part}</td><td>{state}</td></tr>" for part, state in rows.items())
    return {"/": _page("Hosting", "Service status", f"<p>How our services are doing.</p><table>{table}</table>")}


def _terms(day: int, _: datetime) -> Pages:
    notice = _since(day, {0: "ninety days’ written notice", 6: "sixty days’ written notice", 12: "notice by e-mail"})
    main = f"""<p>These terms hold for every order, unless we have agreed on others in writing.</p>
<p>We may change our prices after giving you {notice}. Orders that we have confirmed keep their price.</p>
<p>Goods remain ours until they are paid for in full.</p>"""
    return {"/terms": _page("Paper Supplier", "Terms of sale", main)}


def _tenders(day: int, _: datetime) -> Pages:
    calls = {0: "Repairs to the sea wall", 1: "Meals for four schools", 5: "Lamps for the pier", 9: "A footbridge"}
    items = "".join(f"<li>{call}: bids are invited.</li>" for first, call in calls.items() if first <= day)
    return {"/tenders": _page("Town Hall", "Open tenders", f"<p>Anyone may bid for these.</p><ul>{items}</ul>")}


def _manual(day: int, _: datetime) -> Pages:
    links = '<a href="/install">Install</a><a href="/limits">Limits</a>'
    return {
        "/": _page("Manual", "Welcome", "<p>Start with the installation, and then read about the limits.</p>", links),
        "/install": _page("Manual", "Install", "<p>Unpack the archive, and run the program inside it.</p>", links),
        "/limits": 403 if day == LAST_DAY else _page("Manual", "Limits", "<p>A file may have any size.</p>", links),
    }


def _jobs(_: int, __: datetime) -> Pages:
    return {"/jobs": _page("Boatyard", "Work with us", "<p>We have no vacancies at present. Do look again.</p>")}


class Site(NamedTuple):
    name: str
    url: str
    tags: list[str]
    frequency: str
    pages: Callable[[int, datetime], Pages]
    max_depth: int = 0


SITES = [
    Site("Kitchen shop", "https://shop.example/", ["ours", "payments"], "15m", _shop, max_depth=1),
    Site("Harbour news", "https://news.example/", ["ours"], "1h", _news),
    Site("Hosting status", "https://status.example/", ["suppliers"], "15m", _status),
    Site("Paper supplier’s terms", "https://paper.example/terms", ["suppliers"], "1d", _terms),
    Site("Open tenders", "https://town.example/tenders", ["sales"], "6h", _tenders),
    Site("Product manual", "https://docs.example/", ["ours"], "1d", _manual, max_depth=1),
    Site("Boatyard jobs", "https://boatyard.example/jobs", [], "1d", _jobs),
]
