import calendar
from datetime import timedelta

import pytest

from tests.shared.detect.watching import alerts, diff, page


def between(markup, old, new, place="main", **rules):
    return alerts(diff(*(page(**{place: markup.format(value)}) for value in (old, new)), **rules))


@pytest.mark.parametrize(
    ("place", "markup", "old", "new"),
    [
        ("main", "<p>{} views</p>", "1,204", "1,219"),
        ("main", "<p>Views: {}</p>", "999", "1.1k"),
        ("main", "<p>By Kim · {}</p>", "1 comment", "2 comments"),
        ("main", "<p>By Kim · {}</p>", "No comments", "1 comment"),
        ("main", "<p>{} people are viewing this right now.</p>", 14, 9),
        ("main", "<p>{} Aufrufe</p>", "1.204", "1.219"),
        ("main", "<p>Просмотров: {}</p>", 77, 81),
        ("main", "<p>阅读 {}</p>", 77, 81),
        ("main", "<p><i class='fa fa-eye'></i> {}</p>", 77, 81),
        ("main", "<p><span class='view-count'>{}</span></p>", 77, 81),
        ("main", "<div><div>{}</div><div>views</div></div>", 77, 81),
        ("main", "<table><tr><th>Topic<th>Views<tr><td>Moorings<td>{}</table>", 77, 81),
        ("footer", "You are visitor number {}.", "004211", "004212"),
        ("footer", "This page has been accessed {} times.", "4,211", "4,212"),
        ("footer", "Visitors today: {}", 12, 3),
        ("footer", "Users online: {}", 12, 3),
        ("footer", "あなたは{}人目の訪問者です", 4211, 4212),
        ("footer", "Page generated in {} seconds with 14 queries.", "0.031", "0.12"),
        ("footer", "Page: {}ms Template: 2ms", 31, 8),
        ("footer", "Time: 0.02s | Peak memory: {} MiB | Queries: 9", "2.1", "2.4"),
        ("main", "<p>About 40 results ({} seconds)</p>", "0.42", "0.38"),
        (
            "main",
            "<p>Request ID: {}</p>",
            "7f3a9c1e-22b4-4c0d-9a51-0e6f1d2c3b4a",
            "c81d4e2e-bcf2-41e6-869b-7df92533d2db",
        ),
        ("footer", "Served by {}", "web-03", "web-11"),
        ("footer", "Your IP: {}", "192.0.2.1", "192.0.2.77"),
        ("main", "<div class='ad-slot'><a href='https://{0}.example/'>Try {0}</a></div>", "soap", "tyres"),
        ("main", "<div id='adBanner'><img src='/b/{}.png'></div>", "soap", "tyres"),
        ("main", "<p>Sponsored: {}</p>", "Cheap flights", "A better mattress"),
        ("main", "<p>Read on. <span class=sponsored>{}</span></p>", "Cheap flights", "A better mattress"),
        ("main", "<div class='rotating-banner'>{}</div>", "Free returns", "New colours"),
        ("main", "<p>Quote of the day: {}</p>", "Less is more", "Time and tide wait for none"),
        ("main", "<ul class='related-posts'><li>{}</ul>", "Tying a bowline", "Reading a chart"),
        ("main", "{}", "", "<div role=dialog><p>We use cookies.</p><button>Accept</button></div>"),
        ("aside", "<div class=weather>{}</div>", "Sunny, 14 °C", "Rain, 9 °C"),
        ("aside", "Falmouth {}°C", 14, 9),
        ("aside", "<p>FTSE 100 {}</p>", "8,120.44 +0.31%", "8,098.10 -0.12%"),
        ("main", "<div class=ticker><span>ACME {}</span></div>", "12.40 ▲0.3%", "12.31 ▼0.4%"),
        ("main", "<div class=ticker>BTC ${}</div>", "64,120", "63,988"),
        ("main", "<div class=stock-ticker>ACME: ${}</div>", "12.40", "12.31"),
        ("main", "<a href='/x?sid={0}&token={0}&PHPSESSID={0}'>Basket</a>", "abc123", "def456"),
        ("main", "<input style=display:none value={}>", "a1b2c3", "d4e5f6"),
        ("main", "<img src='/logo.{}.png'>", "a1b2c3", "d4e5f6"),
        ("main", "<p>{} parts</p>", "12 000", "12000"),
        ("main", "<img src='/logo.png?theme_ver={}'>", 17, 99),
        ("main", "<table><tr><td>Listeners (current):<td>{}</table>", 2, 4),
        ("main", "<table><tr><th>Host<th>Load<th>CPU<tr><td>web<td>{0}<td>{0}%</table>", 2.85, 3.1),
        ("main", "<p>Load average: {}, 0.40, 0.31</p>", 0.52, 0.61),
        ("main", "<p><small>Anzeige</small>{}</p>", "Kredit ohne Gebühr", "Günstig ans Meer"),
        ("main", "<p>40 likes · {} shares</p>", 6, 7),
        ("footer", "<img src=/digits/{0}.gif alt={0}>", 1, 2),
        ("footer", "本日: {0} 昨日: {0}", 41, 61),
        ("footer", "Registered users: {}", "Kim", "Lee, Sam"),
        ("main", "<img src='/captcha.php?c={}'>", 17, 99),
        ("main", "<img src='/logo.png?v={}'>", 17, 99),
        ("main", "<img src='/assets/logo-{}.svg'>", "9f86d081884c7d65", "60303ae22b998861"),
        ("main", "<img src='/_astro/hero.{}.webp'>", "Bx3kQ9aZ", "cwnrKIXD"),
        ("main", "<a href='/basket;jsessionid={}'>Basket</a>", "1A530637289A03B0", "7199A44E8D531427"),
        ("main", "<a href='/out?_wpnonce={}&to=3'>Leave</a>", "9f86d08188", "60303ae22b"),
    ],
)
def test_what_the_author_did_not_write_is_noise(place, markup, old, new):
    assert between(markup, old, new, place) == []


@pytest.mark.parametrize(
    ("place", "markup", "old", "new"),
    [
        ("main", "<p>Price: £{}</p>", "12.50", "13.50"),
        ("aside", "<p>Rope, 10 m: {} €</p>", "12,50", "13,50"),
        ("main", "<p>{} in stock</p>", 4, 3),
        ("main", "<p>Only {} left · 210 views</p>", 4, 3),
        ("main", "<span class=counter>{}</span> places", 4, 3),
        ("main", "<p>At most {} visitors</p>", 4, 6),
        ("main", "<p>The museum welcomed {} visitors last year.</p>", "12,000", "13,000"),
        ("main", "<p>Apartment with sea views, {} bedrooms</p>", 2, 3),
        ("main", "<p>Visitors: £{}</p>", 4, 6),
        ("main", "<p>Tickets online: {}</p>", 40, 12),
        ("main", "<dl><dt>Stock<dd>{}<dt>Views<dd>50</dl>", 4, 3),
        ("main", "<table><tr><th>Item<th>Stock<th>Views<tr><td>Rope<td>{}<td>50</table>", 4, 3),
        ("footer", "Call {}", "01326 555 014", "01326 555 041"),
        ("footer", "Version {}", "4.2.0", "4.2.1"),
        ("main", "<p>The sensor responds in {} ms.</p>", 20, 35),
        ("main", "<p>Lap record: {} s</p>", "58.21", "57.90"),
        ("main", "<p>SHA-256: {}</p>", "9f86d081884c7d659a2feaa0c55ad015", "60303ae22b998861bce3b28f33eec1be"),
        ("main", "<div class=plan-recommended>Up to {} users</div>", 10, 12),
        ("main", "<div class=related-documents>Tender {}</div>", "A", "B"),
        ("main", "<div class=related-products>Blue kettle £{}</div>", 10, 12),
        ("main", "<div class=price-ticker>Price ${}</div>", 10, 12),
        ("main", "<div class='views-field views-field-stock'>{}</div>", 10, 12),
        ("main", "<ul class=search-hits><li>Kettle, {} litres</ul>", 1, 2),
        ("main", "<p class=icon-clock>{}</p>", "10:00", "11:30"),
        ("main", "<p>{} comments are awaiting moderation by staff.</p>", 4, 7),
        ("main", "<p>Age: {} years</p>", 12, 13),
        ("main", "<p>The doctor is {}</p>", "now here", "nowhere"),
        ("main", "<table><tr><th>Model<th>CPU<th>Memory<tr><td>Mini<td>2.4 GHz<td>{} GB</table>", 8, 16),
        ("main", "<table><tr><th>Host<th>Load<th>CPU<th>Port<tr><td>web<td>1.0<td>2%<td>{}</table>", 80, 81),
        ("main", "<div class=ad-details>{}</div>", "Red canoe", "Sold"),
        ("main", "<div class=ad>Canoe, asking £{}</div>", 250, 200),
        ("main", "<p>{} shares</p>", 600, 700),
        ("main", "<p>Voucher {}</p>", "X7K2P9QW4MZ8", "B3N8R5TY1LC6"),
        ("main", "<p>Bitcoin is accepted at a rate of {}</p>", "64,120", "63,988"),
        ("main", "<div class=news-ticker>Bridge closed until {} May</div>", 4, 9),
        ("main", "<div class=weather-warning>{}</div>", "No warnings", "Gale force 8"),
        ("main", "<div class=banner>{}</div>", "Open as usual", "Closed by flooding"),
        ("main", "<div class=carousel><div>{}</div></div>", "Spring sale", "Closing down"),
        ("main", "<div class='download add-to-cart'>{}</div>", "Ready", "Withdrawn"),
        ("main", "<div class=cookie-policy>We keep cookies for {} days.</div>", 30, 90),
        ("main", "<article class='post tag-weather'>{}</article>", "Calm", "Stormy"),
        ("main", "<img src='/uploads/{}.jpg'>", "9f86d081884c7d65", "60303ae22b998861"),
        ("main", "<img src='/uploads/menu-{}.jpg'>", "20270301", "20270415"),
        ("main", "<img src='/uploads/team-{}.jpg'>", "Margaret", "Jonathan"),
        ("main", "<a href='/terms.pdf?v={}'>Terms</a>", 2, 3),
        ("main", "<a href='/talk?session={}'>Talk</a>", 2, 3),
        ("main", "<a href='/doc?id={}'>Doc</a>", "9f86d081884c7d65", "60303ae22b998861"),
    ],
)
def test_an_edit_that_resembles_noise_is_one_alert(place, markup, old, new):
    assert len(between(markup, old, new, place)) == 1


def test_a_mark_on_most_of_the_page_is_not_believed():
    listings = "".join(
        f"<div class=ad><p>Dinghy number {n}, with oars, a trailer and a cover</p></div>" for n in range(9)
    )
    assert len(between(listings + "<div class=ad><p>Kayak, {}</p></div>", "red", "blue")) == 1


@pytest.mark.parametrize("name", ["view-count", "ticker", "weather", "ad"])
def test_what_the_user_selects_is_never_a_widget(name):
    assert len(between(f"<p class={name}>{{}} views</p>", 77, 81, only=(f".{name}",))) == 1


def month(number, name, entry=""):
    weeks = calendar.monthcalendar(2027, number)
    rows = "".join("<tr>" + "".join(f"<td>{day or ''}" for day in week) for week in weeks)
    return page(
        aside=f"<table class='{name}'><caption>{calendar.month_name[number]} 2027</caption>{rows}{entry}</table>"
    )


@pytest.mark.parametrize("name", ["calendar", "grid"])
def test_a_month_grid_turns_over_in_silence_but_an_entry_in_it_is_news(name):
    assert alerts(diff(month(3, name), month(4, name), timedelta(days=31))) == []
    found = alerts(diff(month(3, name), month(3, name, "<tr><td>12 Regatta")))
    assert [finding.new for finding in found] == ["12 Regatta"]
