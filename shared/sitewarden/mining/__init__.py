"""What can be drawn from a crawl: records, copies, ranks and clusters."""
