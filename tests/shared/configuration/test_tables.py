import csv
import io

import pytest

from sitewarden.configuration.frequencies import read_frequency
from sitewarden.configuration.reading import read_websites
from sitewarden.errors import InvalidInput

ROWS = [
    ["URL", "Name", "Frequency", "Rate"],
    ["https://a.example/?q=1,2", "Bäckerei Müller; Söhne", "5 min", "0,5"],
    ["b.example", 'The "Café"', "Daily", ""],
]
FIELDS = [
    {"url": "https://a.example/?q=1,2", "name": "Bäckerei Müller; Söhne", "frequency": "5m", "rate": 0.5},
    {"url": "b.example", "name": 'The "Café"', "frequency": "1d"},
]


def saved(rows=ROWS, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def read(text):
    return read_websites(text if isinstance(text, bytes) else text.encode())


def fields(text):
    drafts = read(text).drafts
    assert [draft.refusal for draft in drafts] == [None] * len(drafts)
    return [draft.fields for draft in drafts]


SPELLINGS = {
    **{f"separator {separator!r}": saved(separator=separator) for separator in ",;\t|"},
    **{encoding: saved().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "sep line": "sep=^\r\n" + saved(separator="^"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "old line ends": saved(lineterminator="\r"),
    "title": saved([["Websites", "", "", ""], ["As of 1 May, by name"], [], *ROWS], ";"),
    "empty rows": saved([ROWS[0], ["", "", "", ""], ROWS[1], [], ROWS[2], ["", "", "", ""]]),
    "margin": saved([["", *row, ""] for row in ROWS]),
    "synonyms": saved([[" web address ", "TITLE", "Check interval", "requests per second"], *ROWS[1:]]),
    "site holds the name": saved([["Link", "Website", "How often?", "Rate"], *ROWS[1:]]),
    "site holds the URL": saved([["Website", "Name", "Interval", "Rate"], *ROWS[1:]]),
    "other order": saved([row[::-1] for row in ROWS]),
    "joined files": "\ufeff" + saved(ROWS[:2]) + "\ufeff" + saved(ROWS[::2]),
    "from a chat": f"```csv\n{saved()}```\n",
    "from a terminal": saved().replace("URL", "\x1b[1mURL\x1b[0m"),
    "full-width digits": saved().replace("5 min", "５ min").replace("0,5", "０,５"),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert fields(content) == FIELDS


@pytest.mark.parametrize(("name", "encoding"), [("Новости города", "cp1251"), ("日本語のニュース", "cp932")])
def test_a_code_page_is_guessed_and_the_guess_is_told(name, encoding):
    reading = read(f"url;name\nhttps://a.example;{name}\n".encode(encoding))
    assert reading.drafts[0].fields["name"] == name
    assert f"read as {encoding}" in reading.warnings[0]


@pytest.mark.parametrize("separator", ",;\t")
def test_without_a_header_the_columns_are_guessed_and_the_guess_is_told(separator):
    reading = read(
        saved([["1", "Shop", "https://a.example/", "5 min"], ["2", "News", "b.example", "daily"]], separator)
    )
    assert reading.drafts[1].fields == {"url": "b.example", "name": "News", "frequency": "1d"}
    assert "column 2 as the name, column 3 as the url, column 4 as the frequency" in reading.warnings[0]
    assert reading.warnings[1].startswith("column 1 is not carried over")


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("Interval (min)", "90", {"frequency": "1h30m"}),
        ("interval_seconds", "600", {"frequency": "10m"}),
        ("Max pages", "1.500", {"max_pages": 1500}),
        ("maxPages", "12,000", {"max_pages": 12_000}),
        ("Depth", "2.0", {"max_depth": 2}),
        ("Timeout", "30 s", {"timeout": 30}),
        ("Active", "FALSCH", {"enabled": False}),
        ("Paused", "x", {"enabled": False}),
        ("Status", "Paused", {"enabled": False}),
        ("Watch scripts", "Yes", {"watch_scripts": True}),
        ("Tags", "a, b;c", {"tags": ["a", "b", "c"]}),
        ("Selector", "h1, h2\n#price", {"only": ["h1, h2", "#price"]}),
        ("Ignore", ".ad; nav", {"ignore": [".ad", "nav"]}),
        ("XPath", "//div[@id='a']", {"only": ["div#a"]}),
        ("Name", "'=1+1", {"name": "=1+1"}),
        ("Headers", "X-Key: a:b", {"headers": {"X-Key": "a:b"}}),
        ("Retention", '{"max_days": 7}', {"retention": {"max_days": 7}}),
        ("Channel", "Ops", {"notify": [{"channel": "Ops"}]}),
    ],
)
def test_a_cell_is_read_as_its_field_wants(heading, cell, expected):
    assert fields(saved([["url", heading], ["a.example", cell]], ";")) == [{"url": "a.example", **expected}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("https://x.example,X,60,1", "frequency: '60' has no unit"),
        ("https://x.example,X,sometimes,1", "frequency: 'sometimes' is not a frequency"),
        ('https://x.example,X,1h,"1,500"', "may hold a decimal comma or thousands"),
        ("https://x.example,Smith, Jones,1h,1", "more cells than the header"),
        ('https://x.example,"X,1h,1', "is not closed"),
        ("https://x.example,X\0,1h,1", "control character"),
        (",X,1h,1", "it has no URL"),
        ("Total,3,,", "'Total' is not a URL"),
    ],
)
def test_a_bad_row_is_named_and_spoils_no_other(line, cause):
    drafts = read(f'url,name,frequency,rate\n{line}\nhttps://a.example,A,1h,1\nhttps://b.example,B 12",1h,1\n').drafts
    assert (drafts[0].place, cause in drafts[0].refusal) == ("line 2", True)
    assert [(draft.fields["name"], draft.refusal) for draft in drafts[1:]] == [("A", None), ('B 12"', None)]


def test_what_a_table_loses_is_named():
    reading = read("url,Owner,frequency,rate\na.example,Sales,30 sec,#N/A\n")
    assert reading.warnings[0].startswith("column 2 ('Owner') is not carried over")
    assert reading.drafts[0].notes == [
        "the frequency 30s became 2m, the shortest there is",
        "rate: '#N/A' was taken for an empty cell",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_may_have_comments_bare_hosts_and_commas_in_its_urls(encoding):
    urls = ["https://maps.example/@52.5,13.4,12z", "b.example:8080/x", "https://c.example/a;v=1#top", "d.example"]
    text = "# Name, URL and more\r\nURL\r\n\r\n{}\r\n  {}  # mine\r\n- {}\r\n<{}>".format(*urls)
    reading = read(text.encode(encoding))
    assert (reading.format, [draft.fields["url"] for draft in reading.drafts]) == ("list", urls)


def test_a_comma_in_a_query_or_among_the_words_after_a_url_makes_no_table():
    assert fields("url\nhttps://a.example/?size=s,m") == [{"url": "https://a.example/?size=s,m"}]
    assert fields("https://a.example/ news, local") == [{"url": "https://a.example/", "name": "news, local"}]


def test_a_list_names_what_is_no_url_and_takes_a_login_out_of_one():
    title, login, two = read(
        "Things to watch\nhttps://ada:p%40ss@a.example/\nhttps://b.example https://c.example"
    ).drafts
    assert "is not a URL" in title.refusal
    assert login.fields == {"url": "https://a.example/", "basic_auth": {"username": "ada", "password": "p@ss"}}
    assert "more than one URL" in two.refusal


@pytest.mark.parametrize(
    ("words", "frequency"),
    [
        ("1h30m", "1h30m"),
        ("Every 2 Hours", "2h"),
        ("1 hour 30 mins", "1h30m"),
        ("1,5 h", "1h30m"),
        ("twice a day", "12h"),
        ("4x daily", "6h"),
        ("Weekly", "1w"),
        ("every day", "1d"),
        ("täglich", "1d"),
        ("0:15:00", "15m"),
        ("Manual", "manual"),
        ("0 9 * * MON", "0 9 * * MON"),
    ],
)
def test_a_frequency_may_be_in_words(words, frequency):
    assert read_frequency(words) == frequency


@pytest.mark.parametrize("words", ["1:30", "biweekly", "4 hourly", "1.500 min", "1 min", "", "61 * * * *"])
def test_a_frequency_that_is_ambiguous_or_impossible_is_refused(words):
    with pytest.raises(InvalidInput):
        read_frequency(words)
