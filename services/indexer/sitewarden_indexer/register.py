"""Which pages has the index read, and which of them does the reverse index have yet to learn of?

A page is written here first, marked as owed, and the mark goes only after the reverse index has committed. Every page
has a row, since links and copies cross shards; only those of this shard have their text.
"""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from sitewarden.crawldb.records.search import Listed
from sitewarden.sqlite import ANY_OF, BUSY_SECONDS, listed
from sitewarden_indexer.content import Content

MAX_ANCHOR_SOURCES = 500

_TABLES = """
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, website_id INTEGER NOT NULL, key TEXT NOT NULL, is_ours INTEGER NOT NULL,
        listed_at REAL NOT NULL DEFAULT 0, url TEXT NOT NULL DEFAULT '', standing INTEGER NOT NULL DEFAULT 0,
        digest TEXT, rank INTEGER NOT NULL DEFAULT 0, owed INTEGER NOT NULL DEFAULT 0, UNIQUE (website_id, key)
    );
    CREATE INDEX pages_owed ON pages (owed) WHERE owed > 0;
    CREATE INDEX pages_alike ON pages (website_id, digest, standing, abs(listed_at), url) WHERE digest IS NOT NULL;
    CREATE TABLE contents (id INTEGER PRIMARY KEY, title TEXT, lead TEXT, noindex INTEGER, passages BLOB, outline BLOB);
    CREATE TABLE anchors (
        website_id INTEGER, target TEXT, source TEXT, texts TEXT, PRIMARY KEY (website_id, target, source)
    ) WITHOUT ROWID;
    CREATE INDEX anchors_from ON anchors (website_id, source);
    CREATE TABLE rankings (website_id INTEGER PRIMARY KEY, ranked_at REAL NOT NULL);
    CREATE TABLE progress (followed_until REAL NOT NULL, audited_at REAL NOT NULL, rebuilding INTEGER NOT NULL);
    INSERT INTO progress VALUES (0, 0, 0);
"""
_FIRST = "SELECT id FROM pages WHERE website_id = ? AND digest = ? ORDER BY standing, abs(listed_at), url LIMIT 1"
_CONTENT = "SELECT title, lead, digest, outline, passages, noindex FROM pages JOIN contents USING (id) WHERE id = ?"


class Owed(IntEnum):
    LATER = 1
    """Only its rank or the links to it have changed, which during a crawl they keep doing."""
    NOW = 2


class Progress(NamedTuple):
    """Times are Unix seconds, or 0 for never."""

    followed_until: float
    audited_at: float
    rebuilding: bool


class Filing(NamedTuple):
    """What the crawl database says of a page now. One that it no longer has was never listed."""

    page: Listed
    is_ours: bool
    url: str = ""
    standing: int = 0
    """Of pages with one text, the lowest is the original."""
    rank: int = 0
    content: Content | None = None
    anchors: Mapping[str, str] = {}


class Entry(NamedTuple):
    """What the reverse index is to hold."""

    website_id: int
    url: str
    rank: int
    content: Content
    anchors: list[str]


class Card(NamedTuple):
    """What a hit shows."""

    website_id: int
    url: str
    digest: str
    standing: int
    listed_at: float
    title: str
    lead: str


class Register:
    def __init__(self, path: Path, mapped_bytes: int = 0) -> None:
        self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        # If a power cut undid a row that the reverse index has, its id would go to another customer's page.
        self._db.execute("PRAGMA synchronous=FULL")
        self._db.execute(f"PRAGMA mmap_size={mapped_bytes}")

    def create(self) -> None:
        self._db.executescript(f"PRAGMA journal_mode=WAL; BEGIN; {_TABLES} COMMIT")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def progress(self) -> Progress:
        return Progress(*self._db.execute("SELECT * FROM progress").fetchone())

    def note(self, progress: Progress) -> None:
        self._db.execute("UPDATE progress SET followed_until = ?, audited_at = ?, rebuilding = ?", progress)

    def begin_rebuild(self) -> None:
        """Each page stays until it is read again. Negative times are those that no page of the crawl database has."""
        with self._transaction():
            self._db.execute("UPDATE pages SET listed_at = -listed_at WHERE listed_at > 0")
            self._db.execute("DELETE FROM rankings")
            self._db.execute("UPDATE progress SET audited_at = 0, rebuilding = 1")

    def times(self, website_id: int, keys: Collection[str]) -> dict[str, float]:
        sql = f"SELECT key, listed_at FROM pages WHERE website_id = ? AND key {ANY_OF}"
        return dict(self._db.execute(sql, (website_id, listed(keys))))

    def counts(self) -> dict[int, int]:
        return dict(self._db.execute("SELECT website_id, count(*) FROM pages GROUP BY website_id"))

    def keys(self, website_id: int, after: str, limit: int) -> list[str]:
        sql = "SELECT key FROM pages WHERE website_id = ? AND key > ? ORDER BY key LIMIT ?"
        return [key for (key,) in self._db.execute(sql, (website_id, after, limit))]

    def file(self, filings: Sequence[Filing]) -> None:
        with self._transaction():
            for filing in filings:
                self._file_page(filing)
                self._file_anchors(filing)

    def _file_page(self, filing: Filing) -> None:
        db, (listed_at, website_id, key), content = self._db, filing.page, filing.content
        find = "SELECT id, digest FROM pages WHERE website_id = ? AND key = ?"
        add = "INSERT INTO pages (website_id, key, is_ours) VALUES (?, ?, ?)"
        number, old_digest = db.execute(find, (website_id, key)).fetchone() or (
            db.execute(add, (website_id, key, filing.is_ours)).lastrowid,
            None,
        )
        digest = content.digest if content else None
        is_changed = filing.is_ours and (content != db.execute(_CONTENT, (number,)).fetchone() or not listed_at)
        firsts = self._firsts(website_id, old_digest, digest)
        db.execute(
            "UPDATE pages SET listed_at = ?1, url = ?2, standing = ?3, digest = ?4, rank = ?5,"
            " owed = max(owed, ?6, is_ours AND rank != ?5) WHERE id = ?7",
            (listed_at, filing.url, filing.standing, digest, filing.rank, Owed.NOW * is_changed, number),
        )
        if moved := firsts ^ self._firsts(website_id, old_digest, digest):
            db.execute(f"UPDATE pages SET owed = ? WHERE id {ANY_OF} AND is_ours", (Owed.NOW, listed(moved)))
        if is_changed and content:
            row = number, content.title, content.lead, content.noindex, content.passages, content.outline
            db.execute("REPLACE INTO contents VALUES (?, ?, ?, ?, ?, ?)", row)
        elif is_changed:
            db.execute("DELETE FROM contents WHERE id = ?", (number,))
        elif not listed_at:
            db.execute("DELETE FROM pages WHERE id = ?", (number,))

    def _firsts(self, website_id: int, *digests: str | None) -> set[int]:
        return {n for digest in set(digests) if digest for (n,) in self._db.execute(_FIRST, (website_id, digest))}

    def _file_anchors(self, filing: Filing) -> None:
        db, (_, website_id, source), new = self._db, filing.page, filing.anchors
        # Left to itself, SQLite goes through the whole website here, and again below.
        sql = "SELECT target, texts FROM anchors INDEXED BY anchors_from WHERE website_id = ? AND source = ?"
        old = dict(db.execute(sql, (website_id, source)))
        if changed := [target for target in old.keys() | new.keys() if old.get(target) != new.get(target)]:
            rows = [(website_id, target, source) for target in changed]
            db.executemany("DELETE FROM anchors WHERE website_id = ? AND target = ? AND source = ?", rows)
            db.executemany("INSERT INTO anchors VALUES (?, ?, ?, ?)", [(*r, new[r[1]]) for r in rows if r[1] in new])
            sql = f"UPDATE pages SET owed = ? WHERE website_id = ? AND key {ANY_OF} AND owed = 0 AND +digest NOT NULL"
            db.execute(sql, (Owed.LATER, website_id, listed(changed)))

    def ranked_at(self, website_id: int) -> float:
        row = self._db.execute("SELECT ranked_at FROM rankings WHERE website_id = ?", (website_id,)).fetchone()
        return float(row[0]) if row else 0

    def rank(self, website_id: int, ranks: Mapping[str, int]) -> None:
        sql = "UPDATE pages SET rank = ?3, owed = max(owed, ?4) WHERE website_id = ?1 AND key = ?2 AND rank != ?3"
        with self._transaction():
            self._db.executemany(sql, [(website_id, key, rank, Owed.LATER) for key, rank in ranks.items()])

    def note_ranking(self, website_id: int, ranked_at: float) -> None:
        self._db.execute("REPLACE INTO rankings VALUES (?, ?)", (website_id, ranked_at))

    def owed(self, urgency: Owed, limit: int) -> list[int]:
        sql = "SELECT id FROM pages WHERE owed > 0 AND owed >= ? LIMIT ?"
        return [number for (number,) in self._db.execute(sql, (urgency, limit))]

    def ours(self) -> list[int]:
        return [number for (number,) in self._db.execute("SELECT id FROM pages WHERE is_ours")]

    def entry(self, number: int) -> Entry | None:
        """None if the page is not to be found: it is gone, or another of its website had its text first."""
        db = self._db
        sql = "SELECT website_id, key, url, rank, digest FROM pages WHERE id = ?"
        website_id, key, url, rank, digest = db.execute(sql, (number,)).fetchone()
        if number not in self._firsts(website_id, digest):
            return None
        sql = "SELECT texts FROM anchors WHERE website_id = ? AND target = ? LIMIT ?"
        sources = db.execute(sql, (website_id, key, MAX_ANCHOR_SOURCES))
        anchors = [text for (texts,) in sources for text in texts.split("\n")]
        return Entry(website_id, url, rank, Content(*db.execute(_CONTENT, (number,)).fetchone()), anchors)

    def settle(self, numbers: Sequence[int]) -> None:
        with self._transaction():
            self._db.execute(f"DELETE FROM pages WHERE id {ANY_OF} AND listed_at = 0", (listed(numbers),))
            self._db.execute(f"UPDATE pages SET owed = 0 WHERE id {ANY_OF} AND owed > 0", (listed(numbers),))

    def cards(self, numbers: Sequence[int], *, with_passages: bool) -> list[tuple[int, Card, bytes | None]]:
        passages = "passages" if with_passages else "NULL"
        sql = (
            f"SELECT id, website_id, url, digest, standing, abs(listed_at), title, lead, {passages}"
            f" FROM pages JOIN contents USING (id) WHERE id {ANY_OF}"
        )
        return [(row[0], Card._make(row[1:-1]), row[-1]) for row in self._db.execute(sql, (listed(numbers),))]
