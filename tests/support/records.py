"""Records with sensible values, for tests that care about few of their fields."""

from ipaddress import ip_network

from sitewarden.clock import utc_now
from sitewarden.crawldb.records import Job, RunRecord
from sitewarden.ids import random_id
from sitewarden.messages import Change
from sitewarden.runtime.guard import Guard
from sitewarden.vault import Vault
from sitewarden.websites import Website

SECRET_KEY = "a key for tests, long enough to be accepted"
VAULT = Vault(SECRET_KEY)
LOOPBACK = Guard([ip_network("127.0.0.0/8")])
URL = "https://harbour.example/"


def a_website(**fields):
    return Website(**{"id": 1, "customer_id": 1, "url": URL, "created_at": utc_now()} | fields)


def a_run(**fields):
    now = utc_now()
    usual = {"crawl_run_id": random_id(), "website_id": 1, "status": "queued", "queued_at": now, "touched_at": now}
    return RunRecord(**usual | {"job": Job(url=URL, customer_id=1)} | fields)


def a_change(kind=Change, **fields):
    usual = {"id": random_id(), "detected_at": utc_now(), "type": "text_changed", "severity": "low", "region": "main"}
    return kind(**usual | {"urls": (URL,), "url_count": 1, "old": "open", "new": "shut", "reason": "Edited."} | fields)
