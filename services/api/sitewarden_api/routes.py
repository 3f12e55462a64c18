"""Which routes are there? By subject, in the order of the reference."""

from sitewarden_api import (
    accounts,
    archive,
    changes,
    channels,
    configuration,
    crawls,
    customers,
    dead_letters,
    deliveries,
    feedback,
    feeds,
    history,
    mining,
    overview,
    runs,
    screenshots,
    search,
    websites,
)

SUBJECTS = {
    "Websites": [*overview.ROUTES, *websites.ROUTES],
    "Configuration": configuration.ROUTES,
    "Runs": [*crawls.ROUTES, *runs.ROUTES],
    "Changes": [*changes.ROUTES, *screenshots.ROUTES],
    "Noise": feedback.ROUTES,
    "Pages": history.ROUTES,
    "Search": search.ROUTES,
    "Archive": archive.ROUTES,
    "Mining": mining.ROUTES,
    "Alerts": [*channels.ROUTES, *deliveries.ROUTES, *feeds.ROUTES],
    "Dead letters": dead_letters.ROUTES,
    "Accounts": [*customers.ROUTES, *accounts.ROUTES],
}
ROUTES = [route for routes in SUBJECTS.values() for route in routes]
