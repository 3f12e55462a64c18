"""The first fetch is on Tuesday 2 March 2027, at 12:07:31 UTC."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_date, format_datetime, format_timedelta

from sitewarden.detect import Rules, compare
from tests.shared.detect.watching import NOON, alerts, capture, diff, page

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
LOCALES = "en en_GB de fr es it pt nl pl tr sv da nb fi cs ro hu el ru uk he ar hi th vi id ja zh zh_Hant ko".split()  # noqa: SIM905


def in_language(locale, text):
    return page(f"<p>{text}</p>").replace("<html>", f"<html lang={locale}>")


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize("style", ["short", "medium", "long"])
def test_a_clock_is_noise_in_each_language_and_another_time_is_not(locale, style):
    def at(moment):
        return in_language(locale, format_datetime(moment, style, locale=locale))

    later = timedelta(days=33, hours=5, minutes=11)
    assert alerts(diff(at(NOON), at(NOON + later), later)) == []
    assert len(alerts(diff(at(NOON + 9 * DAY), at(NOON + 16 * DAY), HOUR))) == 1


@pytest.mark.parametrize("locale", LOCALES)
def test_todays_date_is_noise_in_each_language(locale):
    old, new = (in_language(locale, format_date(day, "full", locale=locale)) for day in (NOON, NOON + 31 * DAY))
    assert alerts(diff(old, new, 31 * DAY)) == []
    assert len(alerts(diff(old, new, HOUR))) == 1


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize("style", ["long", "short"])
def test_an_age_is_noise_in_each_language_while_it_fits_the_time_that_passed(locale, style):
    def aged(age):
        return in_language(locale, "Kim, " + format_timedelta(-age, add_direction=True, format=style, locale=locale))

    for age, passed in ((5 * MINUTE, 2 * HOUR), (HOUR, 2 * DAY), (3 * DAY, 70 * DAY)):
        assert alerts(diff(aged(age), aged(age + passed), passed)) == []
    assert len(alerts(diff(aged(3 * DAY), aged(5 * HOUR), HOUR))) == 1


@pytest.mark.parametrize(
    ("old", "new", "passed"),
    [
        ("Tue Mar  2 07:07:31 EST 2027", "Wed Mar  3 07:07:31 EST 2027", DAY),
        ("2027-03-02T12:07:31.123Z", "2027-03-02T13:07:31.871Z", HOUR),
        ("2027-03-02T07:07:31-05:00", "2027-03-02T08:07:31-05:00", HOUR),
        ("Tue, 02 Mar 2027 12:07:31 +0000", "Thu, 01 Apr 2027 12:07:31 +0000", 30 * DAY),
        ("It is 5:37 pm in Pune", "It is 6:37 pm in Pune", HOUR),
        ("Il est 13h07", "Il est 14h07", HOUR),
        ("Klo 14.07", "Klo 15.07", HOUR),
        ("Stand: 02.03.2027, 12:31 Uhr", "Stand: 02.03.2027, 14:52 Uhr", 2 * HOUR),
        ("Rendered at 1803989251", "Rendered at 1803992851", HOUR),
        ("Server time: 2001-01-01 00:00:07", "Server time: 2001-01-01 00:09:00", HOUR),
        ("Today is Tuesday", "Today is Wednesday", DAY),
        ("Happy Tuesday!", "Happy Friday!", 3 * DAY),
        ("Tuesday, March 2nd, 2027", "Wednesday, March 3rd, 2027", DAY),
        ("令和9年3月2日(火)", "令和9年3月3日(水)", DAY),
        ("Сегодня 2 марта 2027, вторник, 15:07", "Сегодня 3 марта 2027, среда, 15:07", DAY),
        ("Tuesday the 2nd of March", "Saturday the 13th of March", 11 * DAY),
        ("Member for 1 week, 4 days", "Member for 2 weeks, 0 days", 3 * DAY),
        ("Order within 13h 45m for delivery", "Order within 12h 45m for delivery", HOUR),
        ("Week 9", "Week 10", 7 * DAY),
        ("Good morning, visitor", "Good evening, visitor", 8 * HOUR),
        ("Last updated 2 Mar 2027 06:00", "Last updated 3 Mar 2027 09:41", DAY),
        ("11:40 Ferry back in service", "2 Mar 11:40 Ferry back in service", DAY),
        ("Today at 9:15 AM by Kim", "Yesterday at 9:15 AM by Kim", DAY),
        ("Yesterday at 9:15 AM by Kim", "Monday at 9:15 AM by Kim", DAY),
        ("Posted 6 days ago", "Posted on 24 Feb 2027", 5 * DAY),
        ("Posted just now", "Posted an hour ago", HOUR),
        ("Posted less than a minute ago", "Posted about 1 hour ago", HOUR),
        ("Posted yesterday", "Posted last week", 7 * DAY),
        ("Posted 3 weeks ago", "Posted last month", 14 * DAY),
        ("Kim · 5m", "Kim · 1h", HOUR),
        ("Kim · 3 hours ago", "Kim", DAY),
        ("1 hour, 20 minutes ago", "2 hours, 20 minutes ago", HOUR),
        ("Uptime: 3 days 4 hours 5 minutes 6 seconds", "Uptime: 3 days 5 hours 5 minutes 6 seconds", HOUR),
        ("up 5 days, 3:12", "up 6 days, 3:12", DAY),
        ("Last change: 23.5 hours", "Last change: 2.0 days", DAY),
        ("Refreshed 40 seconds ago", "Refreshed 12 seconds ago", HOUR),
        ("12 days left to apply", "11 days left to apply", DAY),
        ("Only 12 days until the regatta", "Only 11 days until the regatta", DAY),
        ("Offer ends in 05:13:09", "Offer ends in 04:13:09", HOUR),
        ("Starts in 2d 4h 10m", "Starts in 2d 3h 10m", HOUR),
        ("Noch 3 Tage", "Noch 2 Tage", DAY),
        ("Starts in 2 days", "Starts tomorrow", DAY),
        ("© 2026 Harbour stores", "© 2027 Harbour stores", HOUR),
        ("Copyright 2004-2026 Harbour stores", "Copyright 2004-2027 Harbour stores", HOUR),
        ("© 2026 Harbour stores", "© 2026–2027 Harbour stores", HOUR),
    ],
)
def test_what_follows_the_time_is_noise_with_a_reason(old, new, passed):
    findings = diff(page(f"<p>{old}</p>"), page(f"<p>{new}</p>"), passed)
    assert alerts(findings) == []
    assert [(finding.new, bool(finding.reason)) for finding in findings] == [(" ".join(new.split()), True)]


@pytest.mark.parametrize(
    ("old", "new", "passed"),
    [
        ("Deadline: 2 March 2027", "Deadline: 3 March 2027", DAY),
        ("Anmeldefrist: 02.03.2027", "Anmeldefrist: 03.03.2027", DAY),
        ("The fair is on 12 June 2027", "The fair is on 13 June 2027", DAY),
        ("We close at 17:00", "We close at 18:00", HOUR),
        ("Mon–Fri 9:00–17:00", "Mon–Fri 9:00–18:00", HOUR),
        ("Lunch is served at 12:00", "Lunch is served at 13:00", HOUR),
        ("Evensong 18:05", "Evensong 19:05", HOUR),
        ("The train departs at 13:07", "The train departs at 14:07", HOUR),
        ("Closed on Tuesday", "Closed on Wednesday", DAY),
        ("Market day is Tuesday", "Market day is Wednesday", DAY),
        ("Closed today", "Closed tomorrow", HOUR),
        ("Open today", "Open", DAY),
        ("Doors at 19:30", "Doors at 3 March 19:30", DAY),
        ("Delivery in 3 days", "Delivery in 2 days", DAY),
        ("The crossing takes 2 hours", "The crossing takes 3 hours", HOUR),
        ("Returns: 30 days", "Returns: 31 days", DAY),
        ("45 minutes", "50 minutes", 2 * MINUTE),
        ("Logs are erased after 30 days", "Logs are erased after 60 days", 30 * DAY),
        ("Updated 3 days ago", "Updated 5 minutes ago", HOUR),
        ("12 days left to apply", "19 days left to apply", DAY),
        ("Due in 5 days (7 March 2027)", "Due in 6 days (9 March 2027)", DAY),
        ("Last updated: 4 January 2027", "Last updated: 2 March 2027", HOUR),
        ("Version 2.3.27", "Version 3.3.27", DAY),
        ("Version 27.3.2", "Version 27.3.3", DAY),
        ("Score 2/3", "Score 3/3", DAY),
        ("Founded in 2026", "Founded in 2027", HOUR),
        ("© 2026 Harbour stores", "© 2027 Quay Holdings", HOUR),
        ("Call 2025550143", "Call 2025553743", HOUR),
        ("Course record 1:02:11", "Course record 1:01:48", HOUR),
    ],
)
def test_a_date_or_length_that_someone_edited_is_a_change(old, new, passed):
    found = alerts(diff(page(f"<p>{old}</p>"), page(f"<p>{new}</p>"), passed))
    assert [(finding.old, finding.new) for finding in found] == [(old, new)]


def test_an_edit_beside_a_clock_is_found_and_has_one_signature_on_every_page():
    def edit(seconds):
        old, new = (f"Phone {phone}. Generated at {hour}:07:{seconds}" for phone, hour in ((111, 12), (222, 13)))
        return alerts(diff(page(footer=old), page(footer=new)))

    assert len(edit(31)) == 1
    assert edit(31)[0].signature == edit(32)[0].signature


def test_ages_that_take_each_others_values_are_not_moves():
    def posts(*hours):
        return page("".join(f"<h2>Post {'abc'[n]}</h2><p>{age} hours ago</p>" for n, age in enumerate(hours)))

    assert alerts(diff(posts(2, 3, 4), posts(3, 4, 5))) == []


def test_the_head_of_a_column_tells_a_departure_from_a_clock():
    table = "<table><tr><th>Route<th>{}<tr><td>Island<td>{}</table>"
    assert alerts(diff(*(page(table.format("Departure", time)) for time in ("13:07", "14:07"))))
    assert not alerts(diff(*(page(table.format("Local time", time)) for time in ("13:07", "14:07"))))


def test_a_past_time_may_move_an_hour_only_when_summer_time_starts():
    old, new = (page(f"<p>Written 20 February 2027, {time}</p>") for time in ("09:34", "10:34"))
    assert alerts(diff(old, new, 30 * DAY)) == []
    assert len(alerts(diff(old, new, DAY))) == 1


def test_a_clock_may_change_its_zone_name():
    dates = [datetime(2027, 11, day, 15, 12, tzinfo=UTC) for day in (5, 9)]
    pages = [page(footer=f"{date.astimezone(ZoneInfo('America/New_York')):%b %d, %I:%M %p %Z}") for date in dates]
    assert alerts(compare(*map(capture, pages, dates), Rules())) == []


@pytest.mark.parametrize(
    ("markup", "old", "new", "is_noise"),
    [
        ("<div class='calendar'>{}</div>", "March 2", "March 3", True),
        ("<div id='calendar'>Today: {}</div>", "Monday", "Tuesday", True),
        ("<div class='calendar'>{}</div>", "November 2026", "December 2026", True),
        ("<div role='timer'>{}</div>", "10:00:03", "09:59:41", True),
        ("<h2>Work starts soon</h2><div class='calendar'>{}</div>", "November 2026", "December 2026", True),
        ("<div class='calendar'><p>March<p>{}</div>", "2", "3", True),
        ("<span class='clock'>{}</span>", "10:00", "10:05", True),
        ("<p>Page generated on {}</p>", "2027-03-02", "2027-03-03", True),
        ("<p>Posted {}</p>", "5 minutes ago", "2 days ago", True),
        ("<p>The fair is on {}</p>", "March 2", "March 3", False),
        ("<div class='calendar'>Deadline {}</div>", "March 2", "March 3", False),
        ("<div class='event-calendar'>{}</div>", "March 2", "March 3", False),
    ],
)
def test_without_dates_the_markup_decides(markup, old, new, is_noise):
    assert (alerts(diff(page(markup.format(old)), page(markup.format(new)), None)) == []) is is_noise


def test_a_countdown_in_separate_boxes_is_noise():
    boxes = "<div class=countdown><div><p>{}<p>Days</div><div><p>{}<p>Hours</div><div><p>{}<p>Minutes</div></div>"
    assert alerts(diff(page(boxes.format(3, "00", 12)), page(boxes.format(2, 23, 11)))) == []


def test_a_link_whose_parameter_follows_the_clock_is_the_same_link():
    link = "<a href='/log?from={}'>Earlier</a>"
    assert alerts(diff(page(link.format("2027-02-01")), page(link.format("2027-02-02")), DAY)) == []
    assert len(alerts(diff(page(link.format("2027-02-01")), page(link.format("2027-02-20")), DAY))) == 1


def test_entries_are_followed_by_their_links_when_one_takes_the_others_age():
    def log(*ages):
        return page("".join(f"<li><a href=/{n}>Add part {n}</a> Ana {age} ago" for n, age in enumerate(ages)))

    assert alerts(diff(log("10 days", "a month"), log("a month", "2 months"), 30 * DAY)) == []


def test_a_month_in_one_row_may_start_on_another_weekday():
    days = "<td>".join(map(str, range(1, 32)))
    assert alerts(diff(*(page(f"<table><tr>{'<td>' * empty}{days}</table>") for empty in (2, 5)), 31 * DAY)) == []
