"""The script that leads to each format version. A record is JSON, beside the columns that it is found by."""

FORMATS = [
    """
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, version INTEGER NOT NULL, status TEXT NOT NULL,
        pool TEXT NOT NULL, closed INTEGER NOT NULL, queued INTEGER NOT NULL, touched INTEGER NOT NULL,
        record TEXT NOT NULL
    );
    CREATE UNIQUE INDEX runs_active ON runs (website_id, status) WHERE status IN ('queued', 'running');
    CREATE INDEX runs_newest ON runs (website_id, queued, id);
    CREATE INDEX runs_open ON runs (pool, touched) WHERE closed = 0;

    CREATE TABLE frontier (
        run_id TEXT NOT NULL, key TEXT NOT NULL, url TEXT NOT NULL, domain TEXT NOT NULL, depth INTEGER NOT NULL,
        priority INTEGER NOT NULL, sequence INTEGER NOT NULL, kind TEXT NOT NULL, added INTEGER NOT NULL,
        state TEXT NOT NULL, paid INTEGER NOT NULL, failures INTEGER NOT NULL, not_before REAL NOT NULL,
        via TEXT NOT NULL, start INTEGER NOT NULL, trap TEXT NOT NULL, rank REAL NOT NULL,
        was_read INTEGER NOT NULL,
        PRIMARY KEY (run_id, key)
    );
    CREATE INDEX frontier_due ON frontier (domain, run_id, priority, rank DESC, sequence) WHERE state = 'pending';
    CREATE INDEX frontier_domains ON frontier (run_id, domain) WHERE state = 'pending';

    CREATE TABLE domains (name TEXT PRIMARY KEY, version INTEGER NOT NULL, record TEXT NOT NULL);

    CREATE TABLE pages (
        website_id INTEGER NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL, standing INTEGER NOT NULL,
        changed_at REAL NOT NULL, due REAL NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (website_id, key)
    );
    CREATE INDEX pages_due ON pages (website_id, due, key, standing) WHERE due > 0;
    CREATE TABLE bands (
        website_id INTEGER NOT NULL, band TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (website_id, band)
    ) WITHOUT ROWID;
    CREATE TABLE inventory (
        website_id INTEGER NOT NULL, item TEXT NOT NULL, run_id TEXT NOT NULL, PRIMARY KEY (website_id, item)
    );

    CREATE TABLE bodies (id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, compressed BLOB NOT NULL);
    CREATE INDEX bodies_website ON bodies (website_id);
    CREATE TABLE snapshots (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, page_key TEXT NOT NULL, taken INTEGER NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX snapshots_history ON snapshots (website_id, page_key, taken);

    CREATE TABLE sightings (
        id TEXT PRIMARY KEY, website_id INTEGER NOT NULL, change_id TEXT NOT NULL, url TEXT NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX sightings_urls ON sightings (website_id, change_id, url);
    CREATE TABLE changes (
        id TEXT PRIMARY KEY, customer_id INTEGER NOT NULL, website_id INTEGER NOT NULL, run_id TEXT NOT NULL,
        pool TEXT NOT NULL, detected INTEGER NOT NULL, severity INTEGER NOT NULL, published INTEGER NOT NULL,
        urls TEXT NOT NULL, url_count INTEGER NOT NULL, record TEXT NOT NULL, type TEXT NOT NULL,
        acknowledged INTEGER NOT NULL, acknowledged_at TEXT, opinion TEXT
    );
    CREATE INDEX changes_of_customer ON changes (customer_id, acknowledged, severity, detected, id);
    CREATE INDEX changes_of_type ON changes (customer_id, type, acknowledged, severity, detected, id);
    CREATE INDEX changes_of_website ON changes (website_id, acknowledged, severity, detected, id, type, customer_id);
    CREATE INDEX changes_of_run ON changes (run_id, detected, id);
    CREATE INDEX changes_unpublished ON changes (run_id, severity DESC, detected, id) WHERE published = 0;
    CREATE INDEX changes_overdue ON changes (pool, detected) WHERE published = 0
    """
]
