"""Which queues are there, and what does each receive?"""

from sitewarden.messages import (
    ChangeDetected,
    CrawlRequested,
    DeliveryDue,
    JobReady,
    RenderReady,
    SliceReady,
    WebsiteDeleted,
)

EXCHANGE = "sitewarden"

QUEUES = {
    CrawlRequested.routing_key: "sitewarden.requests",
    JobReady.routing_key: "sitewarden.jobs",
    SliceReady.routing_key: "sitewarden.slices",
    RenderReady.routing_key: "sitewarden.renders",
    WebsiteDeleted.routing_key: "sitewarden.deletions",
    ChangeDetected.routing_key: "sitewarden.changes",
    DeliveryDue.routing_key: "sitewarden.deliveries",
}

REVIVED = {QUEUES[kind.routing_key] for kind in (JobReady, SliceReady, RenderReady)}
"""The crawlers' sweep makes up for a message that these lose."""

# Stops a message that kills its consumer. Generous, because a restart spends one on every prefetched message.
DELIVERY_LIMIT = 50


def dead_letters_of(queue: str) -> str:
    return f"{queue}.dead"


ALL_QUEUES = [name for queue in QUEUES.values() for name in (queue, dead_letters_of(queue))]
