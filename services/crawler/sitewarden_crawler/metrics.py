"""What does the crawler count?"""

from prometheus_client import Counter, Histogram

REQUESTS = Counter("sitewarden_requests", "Requests to crawled sites, by class of status", ["status"])
RETRIES = Counter("sitewarden_retries", "Pages that were put off for another attempt")
PAGES = Counter("sitewarden_pages", "Pages dealt with, by outcome", ["outcome"])
CHANGES = Counter("sitewarden_changes", "Changes seen on a page, by severity", ["severity"])
RECORDED = Counter(
    "sitewarden_changes_recorded", "Changes, each once however many pages showed it", ["outcome", "type"]
)
RUNS = Counter("sitewarden_runs", "Runs that ended, by status", ["status"])
RUN_SECONDS = Histogram(
    "sitewarden_run_duration_seconds",
    "From a run's start to its end",
    buckets=(0.25, 1, 5, 15, 60, 300, 900, 3600, 14_400, 86_400),
)
