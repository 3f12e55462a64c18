"""What becomes of a website's history: WARC files, object storage and pruning."""
