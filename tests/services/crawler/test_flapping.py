from datetime import timedelta

import pytest

from tests.shared.detect.watching import Watcher, page
from tests.support.site import html

SHORT = {"A": "In stock", "B": "Sold out", "C": "Withdrawn"}
PROSE = {
    "A": "The north quay is open to all vessels.",
    "B": "The north quay is closed to all vessels.",
    "C": "The north quay is reserved to all ferries.",
}
PRICE = {"A": "Rope costs £10.", "B": "Rope costs £11.", "C": "Rope costs £12."}
BANNER = {"A": "", "B": "A gale is forecast for tonight.", "C": "The harbour is closed."}


async def heard(crawling, site, pages):
    """What each check after the first alerts on."""
    alerts = []
    for markup in pages:
        site.pages["/"] = markup
        alerts.append((await crawling.check(site.url())).alerts)
    return alerts[1:]


def story(alerts):
    return "".join("".join("F" if each.type == "flapping" else "c" for each in found) or "." for found in alerts)


@pytest.mark.parametrize("texts", [SHORT, PROSE, PRICE, BANNER], ids=["short", "prose", "price", "banner"])
@pytest.mark.parametrize("ending", ["AAAAAA", "ABBBBBB", "CCCCCC"])
async def test_flapping_is_told_once_and_then_where_it_ends(crawling, site, texts, ending):
    alerts = await heard(crawling, site, [html(texts[state]) for state in "ABABABAB" + ending])
    assert story(alerts).startswith("ccF....c" if ending[0] == "C" else "ccF.......")
    [last] = [change for found in alerts[3:] for change in found]
    assert (last.type != "flapping", last.new or "") == (True, texts[ending[-1]])
    assert sum(len(event.changes) for event in await crawling.published()) == 4


async def test_a_value_that_comes_back_after_a_rest_is_a_change_each_time(crawling, site):
    assert story(await heard(crawling, site, [html(SHORT[state]) for state in "ABBAABBAA"])) == "c.c.c.c."


async def test_products_that_take_turns_to_change_are_not_one_that_flaps(crawling, site):
    def shelf(states):
        cards = (f"<h2>Rope of {size} mm</h2><p>{SHORT[state]}</p>" for size, state in enumerate(states, 6))
        return html("".join(cards))

    assert story(await heard(crawling, site, map(shelf, ["ABAB", "BBAB", "BAAB", "BABB", "BABA"]))) == "cccc"


async def test_a_script_that_arrives_while_the_page_flaps_is_raised(crawling, site):
    pages = [html(SHORT[state]) for state in "ABABA"]
    pages.append(html(SHORT["B"], head="<script src=https://skimmer.example/s.js></script>"))
    assert [change.type for change in (await heard(crawling, site, pages))[-1]] == ["external_script_added"]


def test_a_clock_in_the_same_block_does_not_hide_flapping():
    watcher, found = Watcher(), []
    for state in "ABABABAB":
        clock = f"{watcher.now + timedelta(hours=1):%H:%M}"
        found.append(watcher.check(page(f"<p>The time is {clock}. {PROSE[state]}</p>")))
    assert story(found) == ".ccF...."


def test_a_lapse_of_one_check_long_after_an_edit_is_not_flapping():
    watcher, found = Watcher(), []
    for state, days in zip("ABAB", (0, 0, 30, 0), strict=True):
        watcher.now += timedelta(days=days)
        found.append(watcher.check(page(f"<p>{SHORT[state]}</p>")))
    assert story(found) == ".ccc"
